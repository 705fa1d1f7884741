import type { Estimate, Sweep } from "../api/types";
import { inHours } from "./format";

/** For a sweep or a plan. */
type Spender = Partial<Pick<Sweep, "max_gpu_hours" | "gpu_seconds">>;

/** The daemon refuses to retry such a sweep or its points. */
export const hasSpentBudget = ({ max_gpu_hours: budget, gpu_seconds: spent }: Sweep) =>
  budget !== null && inHours(spent) >= budget;

export function mayPassBudget(spender: Spender, estimate: Estimate): boolean {
  const { max_gpu_hours: budget, gpu_seconds: spent = 0 } = spender;
  const expectedHours = inHours(spent) + (estimate.gpu_hours ?? 0);
  return budget != null && expectedHours > budget;
}
