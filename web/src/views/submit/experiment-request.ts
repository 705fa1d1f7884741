// Reads the form's experiment, whose lines are written as on the command line.
import type { SweepRequest } from "../../api/types";
import type { Route } from "../../lib/route";

type Query = Route["query"];

export const EXPERIMENT_SETTINGS = [
  "repeats",
  "image",
  "env",
  "args",
  "vary",
  "targets",
  "lowest",
  "highest",
];

const ASSIGNMENT = /^([^=\s]+)\s*=\s*(.*)$/;
const TARGET = /^([\w.]+)\s*([<>]=\s*\d*\.?\d+)$/;
const WHOLE = /^\d+$/;

/** Checks only the form of the text. The daemon knows which names and values are allowed. */
class Reader {
  readonly problems: string[] = [];

  constructor(private readonly query: Query) {}

  whole(setting: string, label: string): number | undefined {
    const text = this.query[setting]?.trim();
    if (!text) return undefined;
    if (!WHOLE.test(text)) this.problems.push(`${label}: "${text}" is not a whole number.`);
    return Number(text);
  }

  /** Lines of a name and a value, which are the groups of `pattern`. */
  lines<T>(
    setting: string,
    pattern: RegExp,
    example: string,
    read: (text: string, name: string) => T,
  ) {
    const values = new Map<string, T>();
    const lines = (this.query[setting] ?? "").split("\n").map((line) => line.trim());
    for (const line of lines.filter(Boolean)) {
      const [, name, text = ""] = pattern.exec(line) ?? [];
      if (!name) this.problems.push(`"${line}" is not of the form ${example}.`);
      else if (values.has(name)) this.problems.push(`"${name}" is given twice.`);
      else values.set(name, read(text, name));
    }
    return values.size > 0 ? Object.fromEntries(values) : undefined;
  }
}

function listOf(text: string, name: string) {
  const values = text.split(",").map((value) => value.trim());
  return values.map((value) => (name === "conc" && WHOLE.test(value) ? Number(value) : value));
}

function boundOf(text: string) {
  const limit = Number(text.slice("<=".length));
  return text.startsWith("<") ? { max: limit } : { min: limit };
}

export function experimentOf(query: Query): { request: SweepRequest; problems: string[] } {
  const reader = new Reader(query);
  const repeats = reader.whole("repeats", "Repeats");
  const image = query.image?.trim() || undefined;
  const env = reader.lines("env", ASSIGNMENT, "NAME=VALUE", String);
  const args = reader.lines("args", ASSIGNMENT, "FLAG=VALUE", String);
  const vary = reader.lines("vary", ASSIGNMENT, "env.NAME=A,B", listOf);
  const targets = reader.lines("targets", TARGET, "p99_ttft<=1", boundOf);
  const min = reader.whole("lowest", "Search from");
  const max = reader.whole("highest", "Search to");
  const range = min === undefined && max === undefined ? undefined : { min, max };
  const { problems } = reader;
  if (range && !query.targets?.trim()) problems.push("A range to search needs a latency target.");

  const override = image || env || args ? { image, env, args } : undefined;
  return { request: { repeats, override, vary, search: targets && { targets, range } }, problems };
}
