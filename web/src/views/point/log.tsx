// One page of a log at a time: the end, which it follows, or any other place.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { download } from "../../api/client";
import { Log, type Page } from "../../api/log";
import { useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { Attempt } from "../../api/types";
import { bytes, count } from "../../lib/format";
import { useQuery } from "../../lib/route";
import { TaskButton } from "../../ui/action";
import { QueryField } from "../../ui/fields";
import { Loading, Problem } from "../../ui/load";
import { Highlighted, Matches } from "./log-search";

const FOLLOW_MS = 1_000;
const NEAR_END_PX = 24;

type Place = { side: "end" } | { side: "from" | "before" | "around"; offset: number };

/** The page at `place`. The one before it stays until that has arrived, so that nothing jumps. */
function usePage(attempt: Attempt, place: Place, following: boolean) {
  const shown = useRef<{ page: Page; place: Place }>();
  const { data, error, reload } = useResource(
    `attempts/${attempt.id}/log ${JSON.stringify(place)}`,
    {
      on: ({ type, id }) => following && type === "attempt" && id === attempt.id,
      everyMs: following && isUnfinished(attempt) ? FOLLOW_MS : undefined,
      load(signal): Promise<Page> {
        const log = new Log(attempt.id, signal);
        if (place.side === "end")
          return log.lastPage(shown.current?.place.side === "end" ? shown.current.page : undefined);
        if (place.side === "from") return log.pageFrom(place.offset);
        return place.side === "before"
          ? log.pageBefore(place.offset)
          : log.pageAround(place.offset);
      },
    },
  );
  if (data) shown.current = { page: data, place };
  return { shown: shown.current, error, reload };
}

export function LogView({ attempt }: { attempt: Attempt }) {
  const { find = "" } = useQuery();
  const [place, setPlace] = useState<Place>({ side: "end" });
  // Whoever scrolls up is reading, and new lines must not move the text away.
  const [atBottom, setAtBottom] = useState(true);
  const following = place.side === "end" && atBottom;
  const { shown, error, reload } = usePage(attempt, place, following);
  const box = useRef<HTMLDivElement>(null);
  const { page, place: shownPlace } = shown ?? {};

  useLayoutEffect(() => {
    if (!box.current) return;
    const target = box.current.querySelector<HTMLElement>(".target");
    if (target) box.current.scrollTop = target.offsetTop - box.current.clientHeight / 3;
    else box.current.scrollTop = shownPlace?.side === "from" ? 0 : box.current.scrollHeight;
  }, [shownPlace]);
  useLayoutEffect(() => {
    if (following && box.current) box.current.scrollTop = box.current.scrollHeight;
  }, [page, following]);

  const onScroll = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement) => {
    const near = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    if (near && !atBottom && place.side === "end") reload();
    setAtBottom(near);
  };
  const goToEnd = () => {
    setPlace({ side: "end" });
    setAtBottom(true);
    reload();
  };

  if (!page) return error ? <Problem error={error} onRetry={reload} /> : <Loading />;
  const start = page.lines[0]?.start ?? 0;
  const end = page.lines.at(-1)?.end ?? 0;
  const classOf = (line: Page["lines"][number]) => {
    if (shownPlace?.side === "around" && line.start === shownPlace.offset) return "target";
    return attempt.line && line.text.includes(attempt.line) ? "deciding" : undefined;
  };
  return (
    <>
      <div class="row fields">
        <QueryField label="Search the log" name="find" type="search" size={28} />
        <div class="row tight push">
          <button onClick={() => setPlace({ side: "from", offset: 0 })}>Start</button>
          <button
            aria-disabled={start === 0}
            onClick={() => start > 0 && setPlace({ side: "before", offset: start })}
          >
            Earlier
          </button>
          <button
            aria-disabled={end >= page.size}
            onClick={() => end < page.size && setPlace({ side: "from", offset: end })}
          >
            Later
          </button>
          <button onClick={goToEnd}>{isUnfinished(attempt) ? "Follow" : "End"}</button>
          <TaskButton
            task={() => download(`attempts/${attempt.id}/log`, `attempt-${attempt.id}.log`)}
          >
            Download
          </TaskButton>
        </div>
      </div>
      {find && (
        <Matches
          key={find}
          attemptId={attempt.id}
          text={find}
          onChoose={(offset) => setPlace({ side: "around", offset })}
        />
      )}
      {error && <Problem error={error} onRetry={reload} />}
      <div
        ref={box}
        class="log"
        role="log"
        aria-live="off"
        aria-label="Log"
        tabIndex={0}
        onScroll={(event) => onScroll(event.currentTarget)}
      >
        {page.lines.map((line) => (
          <div key={line.start} class={classOf(line)}>
            <Highlighted text={line.text} find={find} />
          </div>
        ))}
        {page.size === 0 && (
          <span class="muted">
            {isUnfinished(attempt) ? "Nothing has been logged yet." : "The log is empty."}
          </span>
        )}
      </div>
      <small>
        {start === 0 && end >= page.size
          ? `The whole log, ${bytes(page.size)}.`
          : `Bytes ${count(start)} to ${count(end)} of ${bytes(page.size)}.`}
        {isUnfinished(attempt) && (following ? " Following new lines." : " Not following.")}
      </small>
    </>
  );
}
