import { useRef, useState } from "preact/hooks";
import { type Line, Log, SEARCH_BYTES } from "../../api/log";
import { useResource } from "../../api/resource";
import { bytes, plural } from "../../lib/format";
import { Load } from "../../ui/load";

/** Keeps the page small when a search for one letter meets a very long line. */
const MAX_MARKS_PER_LINE = 8;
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

interface Found {
  matches: Line[];
  reached: number;
  /** Where this step of the search began. */
  end: number;
}

interface MatchesProps {
  attemptId: number;
  text: string;
  onChoose: (offset: number) => void;
}

/** Searches from the end, where failures are, a bounded step at a time. */
export function Matches({ attemptId, text, onChoose }: MatchesProps) {
  const [from, setFrom] = useState<number>();
  const [round, setRound] = useState(0);
  const step = `attempts/${attemptId}/log search ${from} ${round}`;
  const cached = useRef<{ step: string; found: Found }>();
  const found = useResource<Found>(step, {
    async load(signal) {
      // A step reads megabytes, too much to repeat whenever the page refreshes its data.
      if (cached.current?.step === step) return cached.current.found;
      const log = new Log(attemptId, signal);
      const end = from ?? (await log.size());
      const result = await log.search(text, end);
      cached.current = { step, found: { ...result, end } };
      return cached.current.found;
    },
  });
  const { data, error } = found;
  const hasReply = Boolean(data ?? error);
  const reachedStart = data?.reached === 0;
  const searchFurther = () => {
    if (data) setFrom(data.reached);
  };
  const restart = () => {
    setFrom(undefined);
    setRound(round + 1);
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
        <button class="link" onClick={restart}>
          Search again from the end
        </button>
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
