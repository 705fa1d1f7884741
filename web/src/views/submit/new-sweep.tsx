// The form is kept in the address, so a prepared sweep can be sent to someone as a link.
import { useState } from "preact/hooks";
import type { SweepRequest } from "../../api/types";
import { type Route, setQuery, useQuery } from "../../lib/route";
import { useTask } from "../../ui/action";
import { useHasRole } from "../../ui/caller";
import { type Option, QueryCheck, QueryField, Select } from "../../ui/fields";
import { Empty, Problem } from "../../ui/load";
import { Heading, Section } from "../../ui/page";
import { CostFields } from "./cost";
import { ExperimentFields } from "./experiment";
import { experimentOf } from "./experiment-request";
import { RecipePicker } from "./recipes";
import { type DryRun, Review, runDry } from "./review";
import { type Rows, RowsFile } from "./rows-file";
import { Superseding } from "./superseding";

const SOURCE_OPTIONS: Option[] = [
  ["", "from the list"],
  ["changelog", "what the changelog adds"],
  ["rows", "rows that InferenceX planned"],
];
const EVALS_OPTIONS: Option[] = [
  ["", "the usual ones"],
  ["none", "none"],
  ["only", "evals only"],
  ["all", "all"],
];
const CANARY_OPTIONS: Option[] = [
  ["", "until its canary is ready"],
  ["passed", "until its canary has passed"],
  ["none", "for no canary"],
];

const keysOf = (query: Route["query"]) => query.keys?.split(",") ?? [];
const optionalNumber = (text?: string) => (text?.trim() ? Number(text) : undefined);

function sourceOf(query: Route["query"], rows?: Rows): SweepRequest {
  if (query.from === "changelog") return { base: query.base?.trim() };
  return query.from === "rows" ? { rows } : { keys: keysOf(query) };
}

function requestOf(query: Route["query"], rows?: Rows): SweepRequest {
  return {
    ...sourceOf(query, rows),
    ref: query.ref?.trim() || undefined,
    pr: optionalNumber(query.pr),
    conc: query.conc?.match(/\d+/g)?.map(Number),
    // The address may hold any word; the daemon refuses one that it does not know.
    evals: query.evals as SweepRequest["evals"],
    canary: query.canary as SweepRequest["canary"],
    priority: optionalNumber(query.priority),
    fail_fast: query["fail-fast"] ? true : undefined,
    fresh: query.fresh ? true : undefined,
    max_gpu_hours: optionalNumber(query["max-gpu-hours"]),
    hold: query.hold?.trim() || undefined,
    if_changed: query["if-changed"] ? true : undefined,
  };
}

function Options() {
  const query = useQuery();
  const isOperator = useHasRole("operator");
  return (
    <Section title="Options">
      <div class="row fields">
        <QueryField
          label="Only these concurrencies"
          name="conc"
          placeholder="all"
          pattern="[0-9, ]*"
          title="Whole numbers, such as 4, 16, 64"
          size={18}
        />
        <Select
          label="Evals"
          value={query.evals ?? ""}
          options={EVALS_OPTIONS}
          onChange={(evals) => setQuery({ evals })}
        />
        <Select
          long
          label="An arm's other points wait"
          value={query.canary ?? ""}
          options={CANARY_OPTIONS}
          onChange={(canary) => setQuery({ canary })}
        />
        <QueryField
          label="Pull request"
          name="pr"
          inputMode="numeric"
          pattern="[0-9]*"
          title="A number"
          size={8}
        />
        {isOperator && (
          <QueryField
            label="Priority"
            name="priority"
            pattern="-?[0-9]+(\.[0-9]+)?"
            title="A number; higher runs first"
            placeholder="scored"
            size={8}
          />
        )}
      </div>
      <div>
        <QueryCheck name="fail-fast" label="Skip waiting points after a recipe fails" />
        <QueryCheck name="fresh" label="Take nothing over from the pull request's earlier sweeps" />
      </div>
    </Section>
  );
}

const isSame = (a?: SweepRequest, b?: SweepRequest) => JSON.stringify(a) === JSON.stringify(b);

function Form() {
  const query = useQuery();
  const [rows, setRows] = useState<Rows>();
  const experiment = experimentOf(query);
  const request = { ...requestOf(query, rows), ...experiment.request };
  const [dryRun, setDryRun] = useState<DryRun>();
  const [lastTried, setLastTried] = useState<SweepRequest>();
  const { busy, error, start } = useTask();
  const fromChangelog = query.from === "changelog";
  const fromRows = query.from === "rows";
  const lacksRecipes = fromRows ? !rows : request.keys?.length === 0;
  const whatToChoose = fromRows ? "Choose a file of rows." : "Select at least one recipe.";
  const obstacle = lacksRecipes ? whatToChoose : experiment.problems[0];
  // Only what was reviewed can be submitted: any edit takes the plan away.
  const reviewed = isSame(dryRun?.request, request) && !obstacle ? dryRun : undefined;
  const currentError = isSame(lastTried, request) && !obstacle ? error : undefined;
  const { pr = 0 } = request;
  const namesPullRequest = Number.isSafeInteger(pr) && pr > 0;

  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (obstacle || busy) return;
    setLastTried(request);
    setDryRun(undefined);
    start(() => runDry(request).then(setDryRun));
  };

  return (
    <>
      <form class="stack wide" onSubmit={onSubmit}>
        <Section title="Recipes">
          <div class="row fields">
            <Select
              label="Choose"
              value={query.from ?? ""}
              options={SOURCE_OPTIONS}
              onChange={(from) => setQuery({ from })}
            />
            <QueryField label="Revision" name="ref" placeholder="HEAD" />
            {fromChangelog && (
              <QueryField
                label="Since the merge base with"
                name="base"
                placeholder="such as main"
                required
              />
            )}
          </div>
          {fromRows && <RowsFile onChange={setRows} />}
          {!fromChangelog && !fromRows && (
            <RecipePicker
              revision={request.ref}
              chosen={keysOf(query)}
              onChange={(keys) => setQuery({ keys: keys.join(",") })}
            />
          )}
        </Section>
        <Options />
        <CostFields />
        <ExperimentFields />
        <div class="row">
          <button
            class={reviewed ? undefined : "primary"}
            aria-busy={busy}
            aria-disabled={Boolean(obstacle)}
          >
            Dry run
          </button>
          <span class="muted">
            {obstacle ?? "Shows the points, GPUs and time. Nothing starts yet."}
          </span>
        </div>
      </form>
      <div class={lastTried ? "stack outcome" : "stack"}>
        {currentError && <Problem error={currentError} />}
        {namesPullRequest && !reviewed && <Superseding pr={pr} />}
        {reviewed && (
          <Review key={reviewed.idempotencyKey} dryRun={reviewed} onReplace={setDryRun} />
        )}
      </div>
    </>
  );
}

export function NewSweep() {
  const maySubmit = useHasRole("bot");
  return (
    <>
      <Heading title="New sweep" />
      {maySubmit ? (
        <Form />
      ) : (
        <Empty>Your token may only view. Starting a sweep takes the role bot or operator.</Empty>
      )}
    </>
  );
}
