export type Group<T> = [T, ...T[]];

/** Groups come in the order of their first members. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string | number): Group<T>[] {
  const groups = new Map<string | number, Group<T>>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

export const sum = <T>(items: readonly T[], valueOf: (item: T) => number) =>
  items.reduce((total, item) => total + valueOf(item), 0);
export const unique = <T>(items: readonly T[]) => [...new Set(items)];

/** Whether each word of a filter occurs in one of the texts. */
export function matchesWords(filter: string, texts: string[]): boolean {
  const haystack = texts.join(" ").toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => haystack.includes(word));
}
