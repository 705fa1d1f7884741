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

  /**
   * Searches backwards from `end`, ignoring case, up to SEARCH_BYTES or SEARCH_MATCHES.
   * Matches come newest first; `reached` is where to go on.
   */
  async search(text: string, end: number): Promise<{ matches: Line[]; reached: number }> {
    const wanted = text.toLowerCase();
    const isMatch = (candidate: string) => candidate.toLowerCase().includes(wanted);
    const matches: Line[] = [];
    let reached = end;
    for (let searched = 0; reached > 0 && searched < SEARCH_BYTES; searched += SEARCH_PIECE_BYTES) {
      const piece = await this.readBefore(reached, SEARCH_PIECE_BYTES);
      reached = piece.start;
      if (!isMatch(plainText(piece.bytes))) continue;
      for (const line of linesOf(piece).reverse()) {
        if (!isMatch(line.text)) continue;
        matches.push(line);
        if (matches.length === SEARCH_MATCHES) return { matches, reached: line.start };
      }
    }
    return { matches, reached };
  }

  /** Starts at a line's start, unless one line fills most of the range. */
  private async readBefore(end: number, length: number): Promise<Piece> {
    const piece = await this.read(Math.max(0, end - length), Math.min(end, length));
    if (piece.start === 0) return piece;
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
