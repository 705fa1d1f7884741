import { clockTime, duration, secondsBetween } from "../lib/format";
import { Store, useStore } from "../lib/store";

const tick = new Store(0);
setInterval(() => {
  if (!document.hidden) tick.publish(tick.value + 1);
}, 1000);

/** The time in milliseconds; the caller renders again each second. */
export function useNow(): number {
  useStore(tick);
  return Date.now();
}

export const Time = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {clockTime(at)}
  </time>
);

function Since({ from }: { from: string }) {
  const now = useNow();
  return <>{duration(secondsBetween(from, now))}</>;
}

/** Keeps counting while there is no end. */
export function Elapsed({ from, to }: { from: string; to?: string | null }) {
  if (!to) return <Since from={from} />;
  return <>{duration(secondsBetween(from, to))}</>;
}
