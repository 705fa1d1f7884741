// Reads a log by byte ranges, so that its size never matters.
import { request } from "./client";

const PAGE_BYTES = 128 * 1024;
const PAGE_LINES = 1000;
const LINES_BEFORE_MATCH = 100;
const SEARCH_PIECE_BYTES = 2_000_000;
export const SEARCH_BYTES = 8 * SEARCH_PIECE_BYTES;
export const SEARCH_MATCHES = 100;

export interface Line {
  /** Byte offsets; `end` lies after the line break. */
  start: number;
  end: number;
  text: string;
}

export interface Page {
  lines: Line[];
  /** Of the whole log. */
  size: number;
}

/** What a search found between the offsets `reached` and `end`, newest first. */
export interface Found {
  matches: Line[];
  reached: number;
  end: number;
}

interface Piece {
  bytes: Uint8Array;
  start: number;
  size: number;
}

const LF = 10;
const CR = 13;
const decoder = new TextDecoder();
// eslint-disable-next-line no-control-regex -- terminal colours begin with ESC
const TERMINAL_ESCAPES = /\x1b\[[0-9;?]*[A-Za-z]/g;

const plainText = (bytes: Uint8Array) => decoder.decode(bytes).replace(TERMINAL_ESCAPES, "");

/** A lone CR also ends a line, or a progress bar would be one endless line. */
function endsLine(bytes: Uint8Array, at: number): boolean {
  const isLoneCr = bytes[at] === CR && bytes[at + 1] !== LF;
  return bytes[at] === LF || isLoneCr;
}

function linesOf({ bytes, start }: Piece): Line[] {
  const lines: Line[] = [];
  let from = 0;
  for (let at = 0; at < bytes.length; at++) {
    const isLastByte = at + 1 === bytes.length;
    if (!endsLine(bytes, at) && !isLastByte) continue;
    const text = plainText(bytes.subarray(from, at + 1)).replace(/\r?\n?$/, "");
    lines.push({ start: start + from, end: start + at + 1, text });
    from = at + 1;
  }
  return lines;
}

/** The agent ends a failed job's log by quoting the deciding line, far from where it was logged. */
const AGENTS_QUOTE = "[sweepd] failed (";

export const isDecidingLine = ({ text }: Line, deciding: string) =>
  text.includes(deciding) && !text.startsWith(AGENTS_QUOTE);

export class Log {
  constructor(
    private readonly attemptId: number,
    private readonly signal: AbortSignal,
  ) {}

  async size(): Promise<number> {
    const piece = await this.read(0, 0);
    return piece.size;
  }

  async pageFrom(start: number): Promise<Page> {
    const piece = await this.read(start, PAGE_BYTES);
    const lines = linesOf(piece);
    const logContinues = start + piece.bytes.length < piece.size;
    // The last line was probably cut; the next page has it whole.
    if (logContinues && lines.length > 1) lines.pop();
    return { lines: lines.slice(0, PAGE_LINES), size: piece.size };
  }

  async pageBefore(end: number): Promise<Page> {
    const piece = await this.readBefore(end, PAGE_BYTES);
    return { lines: linesOf(piece).slice(-PAGE_LINES), size: piece.size };
  }

  async pageAround(start: number): Promise<Page> {
    const [before, after] = await Promise.all([this.pageBefore(start), this.pageFrom(start)]);
    const lines = [...before.lines.slice(-LINES_BEFORE_MATCH), ...after.lines];
    return { lines: lines.slice(0, PAGE_LINES), size: after.size };
  }

  /** The end of the log. Given the page that showed it last, only what is new is read. */
  async lastPage(shown?: Page): Promise<Page> {
    const size = await this.size();
    const last = shown?.lines.at(-1);
    if (!shown || !last) return this.pageBefore(size);
    const hasShrunk = size < last.end;
    const grewByAPage = size - last.start > PAGE_BYTES;
    if (hasShrunk || grewByAPage) return this.pageBefore(size);
    if (size === last.end) return shown;
    // The last line is read again, since it may have been half written.
    const piece = await this.read(last.start, size - last.start);
    const lines = [...shown.lines.slice(0, -1), ...linesOf(piece)];
    const recent = lines.filter((line) => line.end > size - PAGE_BYTES);
    return { lines: recent.slice(-PAGE_LINES), size };
  }

  /** The page around the deciding line, or the last page if the log lacks it. */
  async pageAroundDeciding(deciding: string): Promise<Page> {
    let reached = await this.size();
    while (reached > 0) {
      const piece = await this.readBefore(reached, SEARCH_PIECE_BYTES);
      const match = linesOf(piece)
        .reverse()
        .find((line) => isDecidingLine(line, deciding));
      if (match) return this.pageAround(match.start);
      reached = piece.start;
    }
    return this.lastPage();
  }

  /** Adds the matches among the lines that were logged after a search. */
  async searchNewLines(text: string, earlier: Found): Promise<Found> {
    const size = await this.size();
    if (size === earlier.end) return earlier;
    if (size < earlier.end) return this.search(text, size);
    // The last line is searched again, since it may have been half written.
    const { lines } = await this.pageBefore(earlier.end);
    const start = lines.at(-1)?.start ?? 0;
    const newer = await this.search(text, size, start);
    const leavesGap = newer.reached > start;
    if (leavesGap) return newer;
    const older = earlier.matches.filter((line) => line.start < start);
    const matches = [...newer.matches, ...older].slice(0, SEARCH_MATCHES);
    const isFull = matches.length === SEARCH_MATCHES;
    return { matches, reached: isFull ? matches.at(-1)!.start : earlier.reached, end: size };
  }

  /** Searches back from `end` to `start`, ignoring case, up to SEARCH_BYTES or SEARCH_MATCHES. */
  async search(text: string, end: number, start = 0): Promise<Found> {
    const wanted = text.toLowerCase();
    const isMatch = (candidate: string) => candidate.toLowerCase().includes(wanted);
    const matches: Line[] = [];
    let reached = end;
    for (let read = 0; reached > start && read < SEARCH_BYTES; read += SEARCH_PIECE_BYTES) {
      const piece = await this.readBefore(reached, SEARCH_PIECE_BYTES, start);
      reached = piece.start;
      if (!isMatch(plainText(piece.bytes))) continue;
      for (const line of linesOf(piece).reverse()) {
        if (!isMatch(line.text)) continue;
        matches.push(line);
        if (matches.length === SEARCH_MATCHES) return { matches, reached: line.start, end };
      }
    }
    return { matches, reached, end };
  }

  /** Starts at a line's start, unless one line fills most of the range. `floor` is such a start. */
  private async readBefore(end: number, length: number, floor = 0): Promise<Piece> {
    const start = Math.max(floor, end - length);
    const piece = await this.read(start, end - start);
    if (start === floor) return piece;
    const firstHalf = piece.bytes.subarray(0, length / 2);
    const cut = firstHalf.findIndex((_, at) => endsLine(piece.bytes, at)) + 1;
    return { ...piece, bytes: piece.bytes.subarray(cut), start: piece.start + cut };
  }

  private async read(start: number, length: number): Promise<Piece> {
    const path = `attempts/${this.attemptId}/log?offset=${start}&length=${length}`;
    const response = await request(path, { signal: this.signal });
    const bytes = new Uint8Array(await response.arrayBuffer());
    return { bytes, start, size: Number(response.headers.get("X-File-Size")) };
  }
}
