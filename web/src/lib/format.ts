const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const threeDigits = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const signed = new Intl.NumberFormat("en-US", {
  style: "percent",
  signDisplay: "exceptZero",
  minimumFractionDigits: 1,
});

export const NONE = "–";

export const count = (value: number) => whole.format(value);
export const plural = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percentChange = (share: number) => signed.format(share).replace("-", "−");
export const shortCommit = (commit: string) => commit.slice(0, 9);

export function measure(value: number | null | undefined): string {
  if (value == null) return NONE;
  return (Math.abs(value) >= 100 ? whole : threeDigits).format(value);
}

export function gpuHours(gpuSeconds: number): string {
  const hours = gpuSeconds / 3600;
  if (hours > 0 && hours < 0.001) return "<0.001";
  return hours >= 100 ? count(hours) : significant.format(Number(hours.toFixed(3)));
}

export function duration(seconds: number): string {
  const total = Math.max(0, Math.round(seconds));
  if (total < 60) return `${total}s`;
  if (total < 3600) return `${Math.floor(total / 60)}m ${total % 60}s`;
  if (total < 86400) return `${Math.floor(total / 3600)}h ${Math.floor((total % 3600) / 60)}m`;
  return `${Math.floor(total / 86400)}d ${Math.floor((total % 86400) / 3600)}h`;
}

export function bytes(size: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${significant.format(size / 1000 ** power)} ${units[power]}`;
}

/** In the reader's time zone, with the date unless it is today. */
export function clockTime(time: string): string {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    hour: "2-digit",
    minute: "2-digit",
    ...(today ? {} : { month: "short", day: "numeric" }),
  });
}

export const secondsBetween = (from: string, to: string | number) =>
  (new Date(to).getTime() - Date.parse(from)) / 1000;

/** Quotes a word so that it can be pasted into a shell. */
export const shellWord = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
