// How far a comparison can be trusted, and the action that adds runs to it.
import { useState } from "preact/hooks";
import { newIdempotencyKey, post } from "../../api/client";
import { isUnfinished } from "../../api/states";
import type { Comparison, List, Sweep } from "../../api/types";
import { type Query, withQuery } from "../../lib/route";
import { Action } from "../../ui/action";
import { useHasRole } from "../../ui/caller";
import { SweepLinks } from "../../ui/links";

function Started({ ids, isRunning }: { ids: number[]; isRunning: boolean }) {
  if (ids.length === 0) return <p role="status">No more runs can help.</p>;
  return (
    <p role="status">
      {isRunning ? "More runs are under way in " : "More runs were asked of "}
      <SweepLinks ids={ids} />.
    </p>
  );
}

interface Props {
  comparison: Comparison;
  /** The comparison's own, so that the same points are undecided. */
  query: Query;
  recent: Sweep[];
}

export function Confirm({ comparison, query, recent }: Props) {
  const { sweep_id: id, notes, confirmable } = comparison;
  const mayChange = useHasRole("bot");
  const [started, setStarted] = useState<number[]>();
  // From the list, so that runs which someone else asked for show too, also after a reload.
  const sides = [id, ...comparison.with];
  const addsRuns = ({ request }: Sweep) => sides.some((side) => side === request.confirms);
  const running = recent.filter(addsRuns).filter(isUnfinished);
  const isRunning = running.length > 0;
  const ids = isRunning ? running.map((sweep) => sweep.id).reverse() : started;
  if (notes.length === 0 && !confirmable && !ids) return null;

  // An open dialog keeps its key, so that asking again after a lost reply starts nothing twice.
  const idempotencyKey = newIdempotencyKey();
  const confirm = async () => {
    const path = withQuery(`sweeps/${id}/confirm`, query);
    const { items } = await post<List<Sweep>>(path, {}, idempotencyKey);
    setStarted(items.map((sweep) => sweep.id));
  };
  return (
    <div class={`notice row ${notes.length > 0 ? "tone-warn" : "tone-idle"}`}>
      <div class="grow">
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
        {ids && <Started ids={ids} isRunning={isRunning} />}
      </div>
      {mayChange && confirmable && (
        <Action
          label="Confirm"
          question="Run more repeats of the undecided points?"
          perform={confirm}
        >
          <p>
            This starts sweeps that add runs to both sides. The comparison changes when they end.
          </p>
        </Action>
      )}
    </div>
  );
}
