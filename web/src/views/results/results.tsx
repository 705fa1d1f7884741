import { isUnfinished } from "../../api/states";
import type { Result, Sweep } from "../../api/types";
import { Empty, Load } from "../../ui/load";
import { Evals, FailedEvalsNotice, useFailedEvals } from "./evals";
import { CsvButton, useResults } from "./rows";
import { Searches } from "./search";
import { Throughput } from "./throughput";
import { Variants } from "./variants";

export function Results({ sweep }: { sweep: Sweep }) {
  const { search, vary } = sweep.request;
  const throughput = useResults<Result>(sweep.id, "throughput");
  const failedEvals = useFailedEvals(sweep.id);
  const emptyNote = isUnfinished(sweep)
    ? "No throughput results yet. They appear as points finish."
    : "This sweep has no throughput results.";
  const showThroughput = (rows: Result[]) => {
    if (rows.length === 0) return <Empty>{emptyNote}</Empty>;
    return <Throughput rows={rows} csv={<CsvButton id={sweep.id} kind="throughput" />} />;
  };
  return (
    <>
      <FailedEvalsNotice points={failedEvals.data ?? []} />
      {search ? <Searches id={sweep.id} /> : Boolean(vary) && <Variants id={sweep.id} />}
      <Load from={throughput}>{showThroughput}</Load>
      <Evals sweepId={sweep.id} failed={failedEvals} />
    </>
  );
}
