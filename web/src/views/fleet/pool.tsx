import { post, request } from "../../api/client";
import type { Pool, Quarantine } from "../../api/types";
import { count, gpuHours, NONE, plural } from "../../lib/format";
import { withQuery } from "../../lib/route";
import { Action } from "../../ui/action";
import { useHasRole } from "../../ui/caller";
import { Field } from "../../ui/fields";
import { Bar, Fact } from "../../ui/page";
import { State } from "../../ui/state";
import { Elapsed, Time } from "../../ui/time";
import { MaintenanceNotice, NodeStates } from "./slurm-nodes";

function Controls({ pool }: { pool: Pool }) {
  const poolPath = `admin/pools/${encodeURIComponent(pool.name)}`;
  const send = (verb: string) => (fields: object) => post(`${poolPath}/${verb}`, fields);
  const quarantine = (fields: object) => post("admin/quarantine", { ...fields, pool: pool.name });
  const isActive = pool.state === "active";
  const canDrain = isActive || pool.state === "paused";
  const canQuarantine = pool.backend === "slurm";
  return (
    <div class="row tight controls">
      {isActive ? (
        <Action label="Pause" question={`Pause ${pool.name}?`} perform={send("pause")}>
          <p>Nothing more is dispatched to it. Jobs already submitted go on.</p>
          <Field label="Reason" name="reason" />
        </Action>
      ) : (
        <Action label="Resume" question={`Resume ${pool.name}?`} perform={send("resume")}>
          <p>
            Its queue holds {plural(pool.queued, "point")}. If its whole cluster is paused, it stays
            so until the cluster resumes.
          </p>
        </Action>
      )}
      {canDrain && (
        <Action label="Drain" question={`Drain ${pool.name}?`} perform={send("drain")}>
          <p>
            This pauses the pool and takes back its jobs that have not started. Running jobs finish.
          </p>
          <Field label="Reason" name="reason" />
        </Action>
      )}
      {canQuarantine && (
        <Action
          label="Quarantine node"
          question={`Keep jobs off a node of ${pool.name}?`}
          perform={quarantine}
        >
          <Field label="Node" name="node" required />
          <Field label="Reason" name="reason" />
          <Field label="Duration, such as 30m or 2h" name="duration" placeholder="until released" />
        </Action>
      )}
    </div>
  );
}

function QuarantineStatus({ entry }: { entry: Quarantine }) {
  if (entry.probation) return <>waiting for its check job</>;
  if (!entry.until) return <>quarantined until released</>;
  return (
    <>
      quarantined until <Time at={entry.until} />
    </>
  );
}

function QuarantinedNode({ pool, entry }: { pool: Pool; entry: Quarantine }) {
  const isOperator = useHasRole("operator");
  const nodePath = `admin/quarantine/${encodeURIComponent(entry.node)}`;
  const release = () => request(withQuery(nodePath, { pool: pool.name }), { method: "DELETE" });
  return (
    <li class="notice tone-warn row">
      <div class="grow">
        <strong>{entry.node}</strong> <QuarantineStatus entry={entry} />
        <small>{entry.reason}</small>
        {entry.evidence.map(({ attempt_id, point_id, cause, proof, at }, index) => (
          <small key={index}>
            {cause}, {proof.replaceAll("-", " ")}, <Time at={at} />{" "}
            {point_id && (
              <a href={`#/points/${point_id}?attempt=${attempt_id}`}>point {point_id}</a>
            )}
          </small>
        ))}
      </div>
      {isOperator && (
        <Action
          label="Release"
          question={`Let jobs run on ${entry.node} again?`}
          perform={release}
        />
      )}
    </li>
  );
}

/** The daemon calls a pool active unless it is paused, whatever its nodes can do. */
function stateOf(pool: Pool): string {
  const hasNoUsableNode = pool.slurm_nodes?.usable === 0;
  return pool.state === "active" && hasNoUsableNode ? "unusable" : pool.state;
}

function GpuBar({ pool }: { pool: Pool }) {
  const parts = [
    { tone: "tone-busy", value: pool.gpus_used - pool.gpus_on_hold },
    { tone: "tone-warn", value: pool.gpus_on_hold },
  ];
  return <Bar total={pool.gpus} parts={parts} />;
}

export function PoolCard({ pool }: { pool: Pool }) {
  const isOperator = useHasRole("operator");
  const isPaused = pool.state !== "active";
  const { useful, wasted, saved } = pool.gpu_seconds;
  return (
    <article class="card padded stack" aria-label={`Pool ${pool.name}`}>
      <div class="row">
        <div class="grow">
          <h3>{pool.name}</h3>
          <small>
            {pool.sku} · {plural(pool.nodes, "node")} · {pool.cluster} ({pool.backend})
          </small>
        </div>
        <State state={stateOf(pool)} />
      </div>
      <GpuBar pool={pool} />
      <dl class="facts thirds">
        <Fact name="GPUs in use">
          {count(pool.gpus_used)} of {count(pool.gpus)}
          {pool.gpus_pending > 0 && <small>{count(pool.gpus_pending)} more asked for</small>}
          {pool.gpus_on_hold > 0 && <small>{count(pool.gpus_on_hold)} on hold</small>}
          {pool.max_gpus !== null && <small>limited to {count(pool.max_gpus)}</small>}
        </Fact>
        <Fact name="Queue">{plural(pool.queued, "point")}</Fact>
        <Fact name="Oldest wait">
          {pool.oldest_queued_at ? <Elapsed from={pool.oldest_queued_at} /> : NONE}
        </Fact>
      </dl>
      <small>
        GPU-hours: {gpuHours(useful)} useful, {gpuHours(wasted)} wasted, {gpuHours(saved)} saved
      </small>
      {pool.expected_start_at && (
        <small>
          Slurm expects to start its next job at <Time at={pool.expected_start_at} />
        </small>
      )}
      {pool.slurm_nodes && <NodeStates nodes={pool.slurm_nodes} />}
      {pool.maintenance.map((maintenance) => (
        <MaintenanceNotice key={maintenance.name} maintenance={maintenance} />
      ))}
      {isPaused && pool.reason && <p class="notice tone-warn">Reason: {pool.reason}</p>}
      {pool.error && <p class="notice tone-bad">It takes no job for now: {pool.error}</p>}
      {pool.cluster_error && (
        <p class="notice tone-bad">
          The cluster does not answer: {pool.cluster_error}
          {pool.last_good_poll_at && (
            <small>
              Last heard from at <Time at={pool.last_good_poll_at} />
            </small>
          )}
        </p>
      )}
      {pool.quarantined.length > 0 && (
        <ul class="stack plain">
          {pool.quarantined.map((entry) => (
            <QuarantinedNode key={entry.node} pool={pool} entry={entry} />
          ))}
        </ul>
      )}
      {isOperator && <Controls pool={pool} />}
    </article>
  );
}
