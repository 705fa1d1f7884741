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

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export const NONE = "–";

export const count = (value: number) => whole.format(value);
export const plural = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percentChange = (share: number) => signed.format(share).replace("-", "−");
export const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
export const percentRange = ({ low, high }: { low: number; high: number }) =>
  `${percentChange(low)} to ${percentChange(high)}`;
export const shortCommit = (commit: string) => commit.slice(0, 9);

export function measure(value: number | null | undefined): string {
  if (value == null) return NONE;
  if (Math.abs(value) >= 100) return whole.format(value);
  return threeDigits.format(value);
}

export const inHours = (seconds: number) => seconds / HOUR;
export const gpuHours = (gpuSeconds: number) => hourCount(inHours(gpuSeconds));

export function hourCount(hours: number): string {
  const isTooSmallToShow = hours > 0 && hours < 0.001;
  if (isTooSmallToShow) return "<0.001";
  if (hours >= 100) return count(hours);
  return significant.format(Number(hours.toFixed(3)));
}

export function duration(seconds: number): string {
  const total = Math.max(0, Math.round(seconds));
  const days = Math.floor(total / DAY);
  const hours = Math.floor((total % DAY) / HOUR);
  const minutes = Math.floor((total % HOUR) / MINUTE);
  if (total < MINUTE) return `${total}s`;
  if (total < HOUR) return `${minutes}m ${total % MINUTE}s`;
  if (total < DAY) return `${hours}h ${minutes}m`;
  return `${days}d ${hours}h`;
}

export function bytes(size: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const powerOfTen = Math.log10(Math.max(1, size));
  const power = Math.min(units.length - 1, Math.floor(powerOfTen / 3));
  return `${significant.format(size / 1000 ** power)} ${units[power]}`;
}

const CLOCK = { hour: "2-digit", minute: "2-digit" } as const;

/** In the reader's time zone. */
export const dayAndTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { ...CLOCK, month: "short", day: "numeric" });

/** As `dayAndTime`, but without the day if that is today. */
export function clockTime(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleString(undefined, CLOCK) : dayAndTime(time);
}

export const secondsBetween = (from: string, to: string | number) =>
  (new Date(to).getTime() - Date.parse(from)) / 1000;

/** Quotes a word so that it can be pasted into a shell. */
export function shellWord(word: string): string {
  const needsNoQuotes = /^[\w@%+=:,./-]+$/.test(word);
  if (needsNoQuotes) return word;
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** One line of short facts, less those that are absent. */
export const joinFacts = (facts: (string | number | false | null)[]) =>
  facts.filter(Boolean).join(" · ");
