export type Group<T> = [T, ...T[]];

/** Groups come in the order of their first members. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string | number): Group<T>[] {
  const groups = new Map<string | number, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

export const largestFirst = <T>(groups: Group<T>[]) => groups.sort((a, b) => b.length - a.length);

export function sum<T>(items: readonly T[], valueOf: (item: T) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

export const unique = <T>(items: readonly T[]) => [...new Set(items)];

/** Removes the item if it is there, and otherwise appends it. */
export function toggled<T>(items: readonly T[], item: T): T[] {
  if (items.includes(item)) return items.filter((other) => other !== item);
  return [...items, item];
}

/** Whether each word of a filter occurs in one of the texts. */
export function matchesWords(filter: string, texts: string[]): boolean {
  const text = texts.join(" ").toLowerCase();
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word));
}
