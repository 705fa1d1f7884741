import type { Attempt } from "../api/types";
import { plural } from "../lib/format";
import { Time } from "./time";

/** The end of a sentence about a failed job that keeps its allocation. */
export function HoldsGpus({ attempt }: { attempt: Attempt }) {
  return (
    <>
      holds {plural(attempt.gpus, "GPU")}
      {attempt.held_until && (
        <>
          {" "}
          until <Time at={attempt.held_until} />
        </>
      )}
    </>
  );
}
