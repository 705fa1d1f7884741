import { useRef, useState } from "preact/hooks";
import { type Line, Log, SEARCH_BYTES } from "../../api/log";
import { useResource } from "../../api/resource";
import { bytes, plural } from "../../lib/format";
import { Load } from "../../ui/load";

/** Keeps the page small when a search for one letter meets a very long line. */
const MOST_MARKS_PER_LINE = 8;
const EXCERPT_BEFORE = 80;
const EXCERPT_LENGTH = 300;

const patternOf = (text: string) =>
  new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");

export function Highlighted({ text, find }: { text: string; find: string }) {
  if (find === "") return <>{text}</>;
  const parts = text.split(patternOf(find));
  const marked = parts
    .slice(0, 2 * MOST_MARKS_PER_LINE)
    .map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part));
  return (
    <>
      {marked}
      {parts.slice(marked.length).join("")}
    </>
  );
}

function excerpt(line: Line, find: string): string {
  const from = Math.max(0, line.text.search(patternOf(find)) - EXCERPT_BEFORE);
  return (from > 0 ? "…" : "") + line.text.slice(from, from + EXCERPT_LENGTH);
}

interface Found {
  matches: Line[];
  reached: number;
  /** Where this step of the search began. */
  end: number;
}

/** Searches from the end, where failures are, a bounded step at a time. */
export function Matches({
  attemptId,
  text,
  onChoose,
}: {
  attemptId: number;
  text: string;
  onChoose: (offset: number) => void;
}) {
  const [from, setFrom] = useState<number>();
  const [round, setRound] = useState(0);
  const step = `attempts/${attemptId}/log search ${from} ${round}`;
  const done = useRef<{ step: string; found: Found }>();
  const found = useResource<Found>(step, {
    async load(signal) {
      // A step reads megabytes, too much to repeat whenever the page refreshes its data.
      if (done.current?.step === step) return done.current.found;
      const log = new Log(attemptId, signal);
      const end = from ?? (await log.size());
      done.current = { step, found: { ...(await log.search(text, end)), end } };
      return done.current.found;
    },
  });
  const { data } = found;
  const restart = () => {
    setFrom(undefined);
    setRound(round + 1);
  };

  return (
    <div class="card padded stack" role="group" aria-label="Matches">
      <div class="row">
        <span role="status">{data ? describe(data, from === undefined) : "Searching…"}</span>
        {data?.reached !== 0 && (
          <button
            aria-busy={!data}
            title={`Reads up to ${bytes(SEARCH_BYTES)}`}
            onClick={() => data && setFrom(data.reached)}
          >
            Search further back
          </button>
        )}
        <button class="link" onClick={restart}>
          Search again from the end
        </button>
      </div>
      {(data ?? found.error) && (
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
  const where =
    fromTheEnd && reached === 0
      ? "in the whole log"
      : `between ${bytes(reached)} and ${bytes(end)}`;
  return `${plural(matches.length, "matching line")} ${where}${matches.length > 1 ? ", newest first" : ""}.`;
}
