import { useRef, useState } from "preact/hooks";
import { type Found, type Line, Log, SEARCH_BYTES } from "../../api/log";
import { ofAttempt, useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { Attempt } from "../../api/types";
import { bytes, plural } from "../../lib/format";
import { Load } from "../../ui/load";

/** Keeps the page small when a search for one letter meets a very long line. */
const MAX_MARKS_PER_LINE = 8;
const GROWTH_POLL_MS = 1_000;
const EXCERPT_BEFORE = 80;
const EXCERPT_LENGTH = 300;

/** Captures the match, so that splitting by it puts the matches at the odd indices. */
function patternOf(text: string): RegExp {
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`(${escaped})`, "i");
}

export function Highlighted({ text, find }: { text: string; find: string }) {
  if (find === "") return <>{text}</>;
  const parts = text.split(patternOf(find));
  const marked = parts.slice(0, 2 * MAX_MARKS_PER_LINE).map((part, index) => {
    const isMatch = index % 2 === 1;
    return isMatch ? <mark key={index}>{part}</mark> : part;
  });
  const rest = parts.slice(marked.length).join("");
  return (
    <>
      {marked}
      {rest}
    </>
  );
}

function excerpt(line: Line, find: string): string {
  const matchAt = line.text.search(patternOf(find));
  const from = Math.max(0, matchAt - EXCERPT_BEFORE);
  const text = line.text.slice(from, from + EXCERPT_LENGTH);
  return from > 0 ? `…${text}` : text;
}

interface MatchesProps {
  attempt: Attempt;
  text: string;
  onChoose: (offset: number) => void;
}

/** One step of a search, back from `from`. Without that it starts at the end and follows it. */
function useFound(attempt: Attempt, text: string, from?: number) {
  const step = `attempts/${attempt.id}/log search ${from}`;
  const isAtEnd = from === undefined;
  // A step reads megabytes, too much to repeat whenever the page refreshes its data.
  const cached = useRef<{ step: string; found: Found }>();
  const search = async (log: Log) => {
    const earlier = cached.current?.step === step ? cached.current.found : undefined;
    if (!earlier) return log.search(text, from ?? (await log.size()));
    return isAtEnd ? log.searchNewLines(text, earlier) : earlier;
  };
  return useResource<Found>(step, {
    on: ofAttempt(attempt.id),
    everyMs: isAtEnd && isUnfinished(attempt) ? GROWTH_POLL_MS : undefined,
    async load(signal) {
      const found = await search(new Log(attempt.id, signal));
      cached.current = { step, found };
      return found;
    },
  });
}

/** Searches from the end, where failures are, a bounded step at a time. */
export function Matches({ attempt, text, onChoose }: MatchesProps) {
  const [from, setFrom] = useState<number>();
  const found = useFound(attempt, text, from);
  const { data, error } = found;
  const hasReply = Boolean(data ?? error);
  const reachedStart = data?.reached === 0;
  const searchFurther = () => {
    if (data) setFrom(data.reached);
  };

  return (
    <div class="card padded stack" role="group" aria-label="Matches">
      <div class="row">
        <span role="status">{data ? describe(data, from === undefined) : "Searching…"}</span>
        {!reachedStart && (
          <button
            aria-busy={!data}
            title={`Reads up to ${bytes(SEARCH_BYTES)}`}
            onClick={searchFurther}
          >
            Search further back
          </button>
        )}
        {from !== undefined && (
          <button class="link" onClick={() => setFrom(undefined)}>
            Search again from the end
          </button>
        )}
      </div>
      {hasReply && (
        <Load from={found}>
          {({ matches }) =>
            matches.length > 0 && (
              <ol class="plain matches">
                {matches.map((line) => (
                  <li key={line.start}>
                    <button onClick={() => onChoose(line.start)}>
                      <Highlighted text={excerpt(line, text)} find={text} />
                    </button>
                  </li>
                ))}
              </ol>
            )
          }
        </Load>
      )}
    </div>
  );
}

function describe({ matches, reached, end }: Found, fromTheEnd: boolean): string {
  const isWholeLog = fromTheEnd && reached === 0;
  const where = isWholeLog ? "in the whole log" : `between ${bytes(reached)} and ${bytes(end)}`;
  const order = matches.length > 1 ? ", newest first" : "";
  return `${plural(matches.length, "matching line")} ${where}${order}.`;
}
