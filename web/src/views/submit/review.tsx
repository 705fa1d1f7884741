// A dry run's plan, and its submission. Nothing is submitted that the user has not seen.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { asApiError, newIdempotencyKey, post } from "../../api/client";
import type { Plan, Sweep, SweepRequest } from "../../api/types";
import { plural, shortCommit } from "../../lib/format";
import { TaskButton } from "../../ui/action";
import { SweepLink } from "../../ui/links";
import { Section } from "../../ui/page";
import { PlanView } from "./plan";

export interface DryRun {
  request: SweepRequest;
  plan: Plan;
  /** One for each dry run, so that submitting again after a lost reply starts no second sweep. */
  idempotencyKey: string;
  /** Why this one replaces the plan that the user tried to submit. */
  change?: string;
}

export async function runDry(request: SweepRequest): Promise<DryRun> {
  const plan = await post<Plan>("sweeps", { ...request, dry_run: true });
  return { request, plan, idempotencyKey: newIdempotencyKey() };
}

function describeMove(from: string | null, to: string | null): string | undefined {
  if (!from || !to || from === to) return undefined;
  return `The revision moved from ${shortCommit(from)} to ${shortCommit(to)} after the dry run.`;
}

function describeChange(reviewed: Plan, current: Plan): string | undefined {
  const move = describeMove(reviewed.commit, current.commit);
  if (move) return move;
  const hasOtherPoints =
    current.total !== reviewed.total || current.points.length !== reviewed.points.length;
  if (hasOtherPoints) return "The points to run changed after the dry run.";
  const newWarning = current.warnings.find((warning) => !reviewed.warnings.includes(warning));
  return newWarning && `This is new since the dry run: "${newWarning}".`;
}

interface Props {
  dryRun: DryRun;
  onReplace: (dryRun: DryRun) => void;
}

export function Review({ dryRun: { request, plan, idempotencyKey, change }, onReplace }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const replyWasLost = useRef(false);
  const [unreviewed, setUnreviewed] = useState<Sweep>();
  useLayoutEffect(() => box.current?.focus(), []);

  const send = async () => {
    try {
      return await post<Sweep>("sweeps", request, idempotencyKey);
    } catch (error) {
      replyWasLost.current = asApiError(error).isTransient;
      throw error;
    }
  };
  const submit = async () => {
    // After a lost reply the sweep may exist, and a dry run would warn of that very sweep.
    if (!replyWasLost.current) {
      const current = await runDry(request);
      const difference = describeChange(plan, current.plan);
      if (difference) return onReplace({ ...current, change: difference });
    }
    const sweep = await send();
    // A push can still land between the check and the submission.
    if (sweep.commit !== plan.commit) return setUnreviewed(sweep);
    location.hash = `#/sweeps/${sweep.id}`;
  };

  const control = unreviewed ? (
    <p class="notice tone-bad" role="alert">
      {describeMove(plan.commit, unreviewed.commit)} The newer commit now runs as{" "}
      <SweepLink id={unreviewed.id} />. Cancel it if you do not want that.
    </p>
  ) : (
    <TaskButton task={submit}>Submit {plural(plan.total, "point")}</TaskButton>
  );
  return (
    <div ref={box} class="review" tabIndex={-1}>
      <Section title="Plan">
        {change && (
          <p class="notice tone-warn" role="alert">
            <strong>Nothing was submitted.</strong> {change} Check this new plan, then submit again.
          </p>
        )}
        <PlanView plan={plan} submit={control} />
      </Section>
    </div>
  );
}
