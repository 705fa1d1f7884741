// The figures of an estimate, for a plan and for a sweep that runs.
import type { Estimate } from "../api/types";
import { duration, hourCount, plural, secondsBetween } from "../lib/format";
import { Time, useNow } from "./time";

const Unknown = ({ reason }: { reason: string }) => (
  <>
    unknown<small>{reason}</small>
  </>
);

function whyUnknown({ points_without_history: points }: Estimate): string {
  if (points > 0) return `no history for ${plural(points, "point")}`;
  return "no pool takes it now";
}

export function ExpectedTime({
  estimate,
  of,
}: {
  estimate: Estimate;
  of: "start_at" | "finish_at";
}) {
  const now = useNow();
  const at = estimate[of];
  if (at === null) return <Unknown reason={whyUnknown(estimate)} />;
  const secondsLeft = secondsBetween(new Date(now).toISOString(), at);
  const remaining = secondsLeft >= 1 ? `in ${duration(secondsLeft)}` : "any moment";
  return (
    <>
      about <Time at={at} />
      <small>{remaining}</small>
    </>
  );
}

export function ExpectedHours({ estimate }: { estimate: Estimate }) {
  const { gpu_hours: hours, points_without_history: uncounted } = estimate;
  if (hours === null) return <Unknown reason={whyUnknown(estimate)} />;
  if (uncounted === 0) return <>{hourCount(hours)}</>;
  return (
    <>
      {hourCount(hours)} or more
      <small>{whyUnknown(estimate)}</small>
    </>
  );
}
