// Short names for the schemas of api/openapi.yaml. `npm run types` generates the import, which
// must stay type-only: the bundle is built without it.
import type { components } from "../../generated/openapi";

type Schemas = components["schemas"];

export type Artifact = Schemas["Artifact"];
export type Attempt = Schemas["Attempt"];
export type Caller = Schemas["Caller"];
export type Change = Schemas["Event"];
export type Command = Schemas["Command"];
export type Comparison = Schemas["Comparison"];
export type Estimate = Schemas["Estimate"];
export type Score = Schemas["EvalResult"];
export type HistoryEntry = Schemas["HistoryEntry"];
export type Match = Schemas["Match"];
export type Plan = Schemas["Plan"];
export type PlannedPoint = Schemas["PlannedPoint"];
export type Point = Schemas["Point"];
export type Pool = Schemas["Pool"];
export type Problem = Schemas["Problem"];
export type Quarantine = Schemas["Quarantine"];
export type Ranking = Schemas["Ranking"];
export type Recipe = Schemas["Recipe"];
export type Role = Schemas["Role"];
export type Search = Schemas["Search"];
export type Source = NonNullable<Schemas["Source"]>;
export type Sweep = Schemas["Sweep"];
export type SweepRequest = Schemas["SweepRequest"];
export type Team = Schemas["Team"];
export type Usage = Schemas["Usage"];
export type Variables = Schemas["Variables"];
export type Why = Schemas["Why"];

export type Kind = Point["kind"];
export type Compared = Comparison["items"][number];
export type Measure = Compared["measures"][string];
export type Interval = NonNullable<Compared["interval"]>;
export type SlurmNodes = NonNullable<Pool["slurm_nodes"]>;
export type Maintenance = Pool["maintenance"][number];
export type Probe = Search["probes"][number];

/** The dashboard always asks for `annotate`, which adds `sweepd`. */
type Annotated = Required<Pick<Schemas["Result"], "sweepd">>;
/** A job may write its row itself, so the API promises no type for these. */
type Workload = {
  conc: number;
  model?: string;
  infmax_model_prefix?: string;
  precision?: string;
  isl?: number;
  osl?: number;
};

export type Result = Schemas["Result"] & Annotated & Workload;
export type EvalResult = Schemas["EvalResult"] & Result;

/** OpenAPI has no generic schemas. */
export interface List<T> {
  items: T[];
  next: string | null;
}
