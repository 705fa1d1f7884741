// One page of a log at a time: the end, which it follows, the deciding line, or any other place.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { download } from "../../api/client";
import { isDecidingLine, type Line, Log, type Page } from "../../api/log";
import { ofAttempt, useResource } from "../../api/resource";
import { isUnfinished } from "../../api/states";
import type { Attempt } from "../../api/types";
import { bytes, count } from "../../lib/format";
import { setQuery, useQuery } from "../../lib/route";
import { TaskButton } from "../../ui/action";
import { QueryField } from "../../ui/fields";
import { Loading, Problem } from "../../ui/load";
import { Highlighted, Matches } from "./log-search";

const FOLLOW_MS = 1_000;
const NEAR_END_PX = 24;

type Place =
  | { side: "end" }
  | { side: "deciding"; line: string }
  | { side: "from" | "before" | "around"; offset: number };

interface Shown {
  page: Page;
  place: Place;
}

function loadPage(log: Log, place: Place, shown?: Shown): Promise<Page> {
  switch (place.side) {
    case "from":
      return log.pageFrom(place.offset);
    case "before":
      return log.pageBefore(place.offset);
    case "around":
      return log.pageAround(place.offset);
    case "deciding":
      return log.pageAroundDeciding(place.line);
    case "end":
      return log.lastPage(shown?.place.side === "end" ? shown.page : undefined);
  }
}

/** The page at `place`. The one before it stays until that has arrived, to avoid flicker. */
function usePage(attempt: Attempt, place: Place, following: boolean) {
  const shown = useRef<Shown>();
  const key = `attempts/${attempt.id}/log ${JSON.stringify(place)}`;
  const shouldPoll = following && isUnfinished(attempt);
  const { data, error, reload } = useResource<Page>(key, {
    on: following ? ofAttempt(attempt.id) : undefined,
    everyMs: shouldPoll ? FOLLOW_MS : undefined,
    load: (signal) => loadPage(new Log(attempt.id, signal), place, shown.current),
  });
  if (data) shown.current = { page: data, place };
  return { shown: shown.current, error, reload };
}

function scrollTopFor(box: HTMLElement, place?: Place): number {
  const selector = place?.side === "deciding" ? ".deciding" : ".target";
  const target = box.querySelector<HTMLElement>(selector);
  if (target) return target.offsetTop - box.clientHeight / 3;
  return place?.side === "from" ? 0 : box.scrollHeight;
}

const firstPlace = (line: string | null): Place =>
  line ? { side: "deciding", line } : { side: "end" };

export function LogView({ attempt }: { attempt: Attempt }) {
  const { find = "", jump } = useQuery();
  const [place, setPlace] = useState(firstPlace(attempt.line));
  // Whoever scrolls up is reading, and new lines must not move the text away.
  const [atBottom, setAtBottom] = useState(true);
  const following = place.side === "end" && atBottom;
  const { shown, error, reload } = usePage(attempt, place, following);
  const box = useRef<HTMLDivElement>(null);
  const { page, place: shownPlace } = shown ?? {};

  useLayoutEffect(() => {
    if (box.current) box.current.scrollTop = scrollTopFor(box.current, shownPlace);
  }, [shownPlace]);
  useLayoutEffect(() => {
    if (following && box.current) box.current.scrollTop = box.current.scrollHeight;
  }, [page, following]);
  // The failure above the log links here with `jump`, which is used up at once.
  useLayoutEffect(() => {
    if (!jump || !page) return;
    setPlace(firstPlace(attempt.line));
    setQuery({ jump: null });
    box.current?.focus();
    box.current?.scrollIntoView({ block: "nearest" });
  }, [jump, page, attempt.line]);

  const onScroll = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement) => {
    const isNearBottom = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    const resumesFollowing = isNearBottom && !atBottom && place.side === "end";
    if (resumesFollowing) reload();
    setAtBottom(isNearBottom);
  };
  const goToEnd = () => {
    setPlace({ side: "end" });
    setAtBottom(true);
    reload();
  };

  if (!page) return error ? <Problem error={error} onRetry={reload} /> : <Loading />;
  const start = page.lines[0]?.start ?? 0;
  const end = page.lines.at(-1)?.end ?? 0;
  const hasEarlier = start > 0;
  const hasLater = end < page.size;
  const mayGrow = isUnfinished(attempt);

  const goEarlier = () => {
    if (hasEarlier) setPlace({ side: "before", offset: start });
  };
  const goLater = () => {
    if (hasLater) setPlace({ side: "from", offset: end });
  };
  const save = () => download(`attempts/${attempt.id}/log`, `attempt-${attempt.id}.log`);
  const isDeciding = (line: Line) => Boolean(attempt.line && isDecidingLine(line, attempt.line));
  const classOf = (line: Line) => {
    const isChosenMatch = shownPlace?.side === "around" && line.start === shownPlace.offset;
    if (isChosenMatch) return "target";
    return isDeciding(line) ? "deciding" : undefined;
  };
  const lacksDecidingLine = shownPlace?.side === "deciding" && !page.lines.some(isDeciding);

  const isWholeLog = !hasEarlier && !hasLater;
  const extent = isWholeLog
    ? `The whole log, ${bytes(page.size)}.`
    : `Bytes ${count(start)} to ${count(end)} of ${bytes(page.size)}.`;
  const followingNote = following ? " Following new lines." : " Not following.";
  const emptyNote = mayGrow ? "Nothing has been logged yet." : "The log is empty.";
  return (
    <>
      <div class="row fields">
        <QueryField label="Search the log" name="find" type="search" size={28} />
        <div class="row tight push">
          {attempt.line && (
            <button onClick={() => setPlace(firstPlace(attempt.line))}>Deciding line</button>
          )}
          <button onClick={() => setPlace({ side: "from", offset: 0 })}>Start</button>
          <button aria-disabled={!hasEarlier} onClick={goEarlier}>
            Earlier
          </button>
          <button aria-disabled={!hasLater} onClick={goLater}>
            Later
          </button>
          <button onClick={goToEnd}>{mayGrow ? "Follow" : "End"}</button>
          <TaskButton task={save}>Download</TaskButton>
        </div>
      </div>
      {find && (
        <Matches
          key={find}
          attempt={attempt}
          text={find}
          onChoose={(offset) => setPlace({ side: "around", offset })}
        />
      )}
      {error && <Problem error={error} onRetry={reload} />}
      {lacksDecidingLine && (
        <p class="muted">
          The deciding line is not in this log. It is sweepd's own finding, or from another file.
        </p>
      )}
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
        {page.size === 0 && <span class="muted">{emptyNote}</span>}
      </div>
      <small>
        {extent}
        {mayGrow && followingNote}
      </small>
    </>
  );
}
