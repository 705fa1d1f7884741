openapi: 3.1.0
info:
  title: sweepd
  version: set by the daemon
  description: >-
    Runs LLM-inference benchmark sweeps on Slurm. `x-role` is the least role that an operation takes.
    Where teams are configured, only a sweep's own team or an operator may cancel, retry, supersede or debug it.
    Every POST with a token honours `Idempotency-Key`. Clients must tolerate new fields and new causes.
    A query parameter that an operation does not take is ignored. The reply names it in a `Warning` header, and an object also under `warnings`.
security: [{token: []}]
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id: &id {name: id, in: path, required: true, schema: {type: integer}}
    name: &name {name: name, in: path, required: true, schema: {type: string}}
    limit: &limit {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    cursor: &cursor {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
    state: &state {name: state, in: query, schema: {type: string}}
    pr: &pr {name: pr, in: query, schema: {type: integer}}
    key: &key {name: key, in: query, description: A glob of recipe keys., schema: {type: string}}
    sku: &sku {name: sku, in: query, schema: {type: string}}
    cause: &cause {name: cause, in: query, schema: {type: string}}
    kind: &kind {name: kind, in: query, schema: {enum: [throughput, eval]}}
    range: &range {name: Range, in: header, description: One range of bytes., schema: {type: string}}
    once: &once {name: Idempotency-Key, in: header, description: A repeat within seven days gets the first reply., schema: {type: string}}
  responses:
    problem: &problem
      description: An RFC 9457 problem.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Text: &text {type: string}
    MaybeText: &maybe-text {type: [string, "null"]}
    Integer: &integer {type: integer}
    MaybeInteger: &maybe-integer {type: [integer, "null"]}
    Number: &number {type: number}
    MaybeNumber: &maybe-number {type: [number, "null"]}
    Flag: &flag {type: boolean}
    Texts: &texts {type: array, items: *text}
    Time: &time {type: [string, "null"], format: date-time}
    KnownTime: &known-time {type: string, format: date-time}
    Role: &role {enum: [viewer, bot, operator]}
    Variables: &variables {type: object, additionalProperties: *text}
    Settings: &settings
      type: object
      description: An experiment's values under `image`, `env.NAME` and `args.FLAG`, and the row's extra fields.
      additionalProperties: true
    Variant: &variant {type: string, description: The settings as one line; empty without any.}
    Interval: &interval
      type: [object, "null"]
      description: Of a change, as shares of the baseline, at 95% confidence. Null while the noise is unknown.
      required: [low, high]
      properties: {low: *number, high: *number}
    Targets: &targets
      type: object
      description: By the name of a latency in the result rows, such as `p99_ttft`. Those of `intvty` take `min`, the others `max`.
      additionalProperties: {type: object, properties: {max: *number, min: *number}}
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: *text
        title: *text
        status: *integer
        detail: *text
        errors: {<<: *texts, description: Every cause of a refused input.}
        same_number: {type: array, items: {enum: [sweep, point, attempt]}, description: The other kinds of record that have the id which was not found.}
        coverage: {$ref: "#/components/schemas/Coverage"}
        gaps: &matches {type: array, items: {$ref: "#/components/schemas/Match"}}
    SweepRequest:
      type: object
      description: Takes one of `keys`, `base` and `rows`.
      additionalProperties: false
      properties:
        keys: {<<: *texts, description: Globs of recipe keys.}
        base: {type: string, description: Plans the changelog entries added since the merge base with this ref.}
        rows:
          description: What InferenceX's generator (a list) or changelog planner (an object) printed for `ref`.
          oneOf: [{type: array, items: {type: object, additionalProperties: true}}, {type: object, additionalProperties: true}]
        ref: {type: string, default: HEAD}
        pr: *integer
        labels: *texts
        conc: {type: array, items: *integer}
        evals: {enum: [default, none, only, all]}
        canary: {enum: [ready, passed, none]}
        fail_fast: *flag
        fresh: {type: boolean, description: Takes nothing over from the pull request's earlier sweeps.}
        priority: {type: number, description: "Replaces each point's score; higher runs first."}
        dry_run: *flag
        repeats: {type: integer, minimum: 1, maximum: 100, description: Measures each point this many times.}
        max_gpu_hours: {type: number, exclusiveMinimum: 0, description: Cancels the sweep once it has spent this.}
        hold: {type: string, description: "Such as `30m`, up to `4h`. The first job that fails keeps its allocation for this long."}
        if_changed: {type: boolean, description: Runs only the points whose identity has no recent result. The others are `reused`.}
        max_age: {type: string, default: 7d, description: How old such a result may be.}
        override:
          type: object
          description: Changes every point. `args` are engine flags of an srt-recipe.
          additionalProperties: false
          properties: {image: *text, env: {type: object, additionalProperties: true}, args: {type: object, additionalProperties: true}, conc: {type: array, items: *integer}}
        vary:
          type: object
          description: "Lists of values under `image`, `conc`, `env.NAME` and `args.FLAG`. Each combination is an arm."
          additionalProperties: {type: array, items: {}}
        search:
          type: object
          description: Finds each arm's highest concurrency that meets all targets.
          required: [targets]
          additionalProperties: false
          properties:
            targets: *targets
            range: {oneOf: [{type: array, items: *integer, minItems: 2, maxItems: 2}, {type: object, properties: {min: *integer, max: *integer}}]}
    Sweep:
      type: object
      required: [id, state, reason, pr, commit, base_commit, actor, team, priority, max_gpu_hours, request, scope, experiment, canary, fail_fast, superseded_by, reused_run_id, left_out,
        simulated, total, counts, gpu_seconds, gpu_seconds_wasted, gpu_seconds_saved, created_at, started_at, ended_at, published_at]
      properties: &sweep-properties
        id: *integer
        state: {enum: [queued, running, succeeded, failed, cancelled]}
        reason: *maybe-text
        pr: *maybe-integer
        commit: {<<: *maybe-text, description: Null for a plain folder.}
        base_commit: *maybe-text
        actor: *text
        team: *maybe-text
        max_gpu_hours: *maybe-number
        priority: {<<: *maybe-number, description: "Of all its points, from the request or an operator. Null where each has its own score."}
        request:
          type: object
          description: The `SweepRequest` that planned it. A null member counts as absent, and `row_count` stands for `rows`.
          additionalProperties: true
          properties: {keys: {type: [array, "null"], items: *text}, base: *maybe-text, row_count: *integer, search: {}, vary: {},
            confirms: {type: integer, description: The sweep to which it adds runs.}}
        scope: {enum: [full, filtered, partial, trimmed, evals-only, agentx-fast]}
        experiment: {type: boolean, description: "It overrides, varies, searches or confirms, and is never published or reused."}
        canary: *text
        fail_fast: *flag
        superseded_by: *maybe-integer
        reused_run_id: *maybe-integer
        left_out: {<<: *matches, description: The gaps of a partial reuse.}
        simulated: *flag
        total: *integer
        counts: {type: object, description: Points by state., additionalProperties: *integer}
        gpu_seconds: {type: number, description: Of the attempts that have ended.}
        gpu_seconds_wasted: *number
        gpu_seconds_saved: *number
        created_at: *known-time
        started_at: *time
        ended_at: *time
        published_at: *time
        warnings: {<<: *texts, description: Only in the reply to a submission.}
    Plan:
      type: object
      description: The reply to a dry run, a sweep that is not stored.
      required: [id, state, pr, commit, total, counts, gpu_seconds, simulated, created_at, warnings, dry_run, gpus, points, estimate]
      properties:
        <<: *sweep-properties
        id: {type: "null"}
        created_at: *time
        dry_run: *flag
        gpus: {type: integer, description: The sum over its points.}
        points: {type: array, items: {$ref: "#/components/schemas/PlannedPoint"}, description: Those that would run.}
        estimate: {$ref: "#/components/schemas/Estimate"}
    Estimate:
      type: object
      description: Of the points that have not ended, from earlier runs of like points and the order of dispatch.
      required: [gpu_hours, start_at, finish_at, points_without_history]
      properties:
        sweep_id: {type: integer, description: Not in a dry run.}
        gpu_hours: {<<: *maybe-number, description: "As they will be held, for the points that have a history. Null when none has."}
        start_at: *time
        finish_at: {<<: *time, description: "Null while a point has no history, or no pool that takes it."}
        points_without_history: *integer
    PlannedPoint:
      type: object
      required: [key, kind, arm, topology, conc, sku, pools, gpus, nodes, priority, repeats, settings, variant, row]
      properties: &planned
        key: *text
        kind: {enum: [throughput, eval]}
        arm: {type: string, description: Equal for the points of one curve.}
        topology: *text
        conc: {type: integer, description: "The highest, where the row has several."}
        sku: *text
        pools: *texts
        gpus: *integer
        nodes: *integer
        priority: *number
        repeats: *integer
        settings: *settings
        variant: *variant
        row: {type: object, additionalProperties: true, description: InferenceX's matrix row.}
    Source:
      type: [object, "null"]
      description: Where a reused result was measured, and who asked for it.
      required: [sweep_id, point_id, attempt_id, commit, actor, match, changed_inputs, from_base]
      properties: {sweep_id: *integer, point_id: *integer, attempt_id: *integer, commit: *text, actor: *text, match: {enum: [identical, inputs_changed]}, changed_inputs: *texts,
        from_base: {type: boolean, description: "The changed inputs came from the base branch. Otherwise `actor` accepted them."}}
    Point:
      type: object
      required: [id, sweep_id, key, kind, arm, topology, conc, sku, pools, gpus, nodes, priority, repeats, settings, variant, row,
        runs, confirms, state, reason, cause, blame, advice, source, queued_at, ended_at, attempts]
      properties:
        <<: *planned
        id: *integer
        sweep_id: *integer
        state: {enum: [queued, submitted, starting, running, succeeded, reused, failed, skipped, cancelled]}
        reason: *maybe-text
        cause: *maybe-text
        advice: {type: [string, "null"], description: What to try next.}
        blame: *maybe-text
        runs: {type: integer, description: Its valid results so far.}
        confirms: {<<: *maybe-integer, description: The point to which it adds runs.}
        source: {$ref: "#/components/schemas/Source"}
        queued_at: *time
        ended_at: *time
        attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}
    Why:
      type: object
      required: [point_id, state, code, reason, position, queue_length, start_at]
      properties: {point_id: *integer, state: *text, code: *maybe-text, reason: *maybe-text, position: *maybe-integer, queue_length: *maybe-integer,
        start_at: {<<: *time, description: When it should start.}}
    Attempt:
      type: object
      required: [id, sweep_id, purpose, state, cluster, pool, sku, job_name, slurm_job_id, launched_jobs, runner_name, waiting, nodes, port,
        phase, phases, cause, blame, message, node, line, lines, scores, advice, check, gpus, gpu_seconds, created_at, started_at, held, held_until, ended_at]
      properties:
        id: *integer
        sweep_id: {type: integer, description: "0 for a node's check, and for an attempt whose sweep a restore has lost."}
        check: {type: [string, "null"], description: "`storage` or `node`, for a preflight that tests what has failed."}
        purpose: {enum: [measure, preflight, import]}
        state: {enum: [submitting, submitted, running, succeeded, failed, cancelled]}
        cluster: *text
        pool: *text
        sku: *text
        job_name: *text
        slurm_job_id: *maybe-integer
        launched_jobs: {type: array, items: *integer}
        runner_name: *maybe-text
        waiting: *maybe-text
        nodes: *texts
        port: *maybe-integer
        phase: {type: string, description: "The current phase, or the one in which it failed."}
        phases: {type: array, items: {type: object, required: [name, started_at, seconds], properties: {name: *text, started_at: *time, seconds: *number}}}
        cause: *maybe-text
        advice: {type: [string, "null"], description: What to try next.}
        blame: {enum: [recipe, node, transient, null]}
        message: *maybe-text
        node: *maybe-text
        line: {<<: *maybe-text, description: The deciding log line.}
        lines: *texts
        scores: {type: array, items: {$ref: "#/components/schemas/EvalResult"}, description: Of an eval that fell below its threshold.}
        gpus: {type: integer, description: "Held, which on an exclusive pool is whole nodes."}
        gpu_seconds: *number
        created_at: *known-time
        started_at: *time
        ended_at: *time
        held: {type: boolean, description: "It has failed, and its job keeps the allocation for `sweepd shell`."}
        held_until: {<<: *time, description: "When that hold ends, or ended."}
        point_ids: {type: array, items: *integer, description: Only on the attempt's own route.}
        command: {$ref: "#/components/schemas/Command"}
    Command:
      type: object
      description: Only on the attempt's own route. It holds no secret.
      required: [sbatch, container, env, services, steps]
      properties:
        sbatch: *texts
        container: {type: [object, "null"], required: [kind, image, mounts, workspace], properties: {kind: *text, image: *text, mounts: *texts, workspace: *text}}
        env: *variables
        recipe: {<<: *maybe-text, description: The compiled recipe's path and selector.}
        files: {<<: *variables, description: "What is written for a compiled recipe, by path."}
        services:
          type: array
          items:
            type: object
            required: [name, command, env, ports, after, node, gpus]
            properties:
              <<: &program
                role: *maybe-text
                node: *integer
                argv: {<<: *texts, description: "Of a compiled recipe's program, with placeholders for ports and hosts. `command` runs it."}
                unset: *texts
                before: {<<: *texts, description: What runs first in its container.}
                nodes: {type: array, items: *integer}
                tasks: *integer
              name: *text
              command: *text
              env: *variables
              ports: *texts
              after: *texts
              gpus: {type: array, items: *integer}
              ready: {type: object}
        steps: {type: array, items: {type: object, required: [command, process, env], properties: {<<: *program, command: *text, process: *maybe-text, env: *variables}}}
    Artifact:
      type: object
      required: [name, size]
      properties: {name: *text, size: *integer}
    Result:
      type: object
      description: >-
        A row as InferenceX publishes it. Fixed-length rows give latencies in seconds as `median_ttft`, `p99_e2el` and the like;
        agentic ones under `request_metrics.latency`.
      required: [conc]
      additionalProperties: true
      properties:
        simulated: *flag
        reused_from: {$ref: "#/components/schemas/Source"}
        doubts: {type: array, items: *text, description: "What is possible, but not what the point asked for."}
        omitted: {type: array, items: *text, description: "Keys of over 1 MiB, which only the result file holds."}
        client: {type: string, description: "`sglang`, `aiperf` or `guidellm`, whose own file was read."}
        synthetic_acceptance_length: *number
        shared_server: {type: object}
        settings: *settings
        repeats:
          type: object
          description: Where the row is the median of several runs. `spread` is their standard deviation over their mean.
          required: [count, measure]
          properties: {count: *integer, measure: *text, spread: *number, min: *number, max: *number}
        repeat: {type: object, description: "Only with `repeats=all`.", required: [number, attempt_id, nodes], properties: {number: *integer, attempt_id: *integer, nodes: *texts}}
        power_source: {type: string, description: "`nvml-energy-counter` or `sampled-power`, where the power fields are sweepd's own."}
        power_note: {type: string, description: "Why there are no power figures, or why they are rough."}
        sweepd:
          type: object
          description: Only with `annotate`.
          required: [point_id, key, arm, topology, variant, sku]
          properties: {point_id: *integer, key: *text, arm: *text, topology: *text, variant: *variant, sku: *text, throughput_per_gpu: *maybe-number, interactivity: *maybe-number, score: *number}
    EvalResult:
      description: A row of the kind `eval`.
      allOf:
        - {$ref: "#/components/schemas/Result"}
        - {type: object, required: [task, metric, score, threshold], properties: {task: *text, metric: *text, score: *number, threshold: *number}}
    Comparison:
      type: object
      required: [sweep_id, with, threshold, simulated, counts, findings, confirmable, notes, items]
      properties:
        sweep_id: *integer
        with: {type: array, items: *integer, description: "The baseline sweeps; empty when nothing is published yet."}
        threshold: *number
        simulated: *flag
        counts: {type: object, description: Items by verdict., additionalProperties: *integer}
        findings: {type: object, description: Items by finding., additionalProperties: *integer}
        confirmable: {type: boolean, description: More runs could decide some item.}
        notes: {<<: *texts, description: How far the verdicts can be trusted.}
        items:
          type: array
          items:
            type: object
            required: [key, kind, arm, topology, variant, baseline_variant, settings, sku, conc, verdict, finding, deciding_measure, interval, noise, runs,
              point_id, baseline_point_id, baseline_sweep_id, measures]
            properties:
              key: *text
              kind: *text
              topology: *text
              sku: *text
              conc: *maybe-integer
              verdict: {enum: [regressed, improved, unchanged, new, missing]}
              finding: {enum: [better, worse, same, undecided]}
              arm: *text
              variant: *variant
              baseline_variant: *maybe-text
              settings: *settings
              deciding_measure: {type: string, description: The one that `finding` and `interval` are of.}
              interval: *interval
              noise: {enum: [repeats, history, null], description: "Where it is null, the threshold decides the verdict."}
              runs:
                type: object
                required: [current, baseline, history, set_aside]
                properties:
                  current: *integer
                  baseline: *integer
                  history: *integer
                  set_aside:
                    type: array
                    description: Runs that were far slower than the rest of their side.
                    items: {type: object, required: [side, attempt_id, nodes], properties: {side: {enum: [current, baseline]}, attempt_id: *integer, nodes: *texts}}
              point_id: *maybe-integer
              baseline_point_id: *maybe-integer
              baseline_sweep_id: *maybe-integer
              measures:
                type: object
                description: "`throughput_per_gpu`, `interactivity` and `median_ttft`, which decides nothing; or `score`. A `change` of -0.1 is a fall of 10%."
                additionalProperties: {type: object, required: [value, baseline, change, interval], properties: {value: *maybe-number, baseline: *maybe-number, change: *maybe-number, interval: *interval}}
    Ranking:
      type: object
      description: The variants of one point, by falling throughput.
      required: [key, topology, sku, conc, lead, interval, within_noise, variants]
      properties:
        key: *text
        topology: *text
        sku: *text
        conc: *maybe-integer
        lead: {type: number, description: Of the best over the next.}
        interval: *interval
        within_noise: {type: [boolean, "null"], description: Null with fewer than three runs.}
        variants:
          type: array
          items:
            type: object
            required: [rank, point_id, variant, settings, throughput_per_gpu, min, max, change, interactivity, runs]
            properties:
              {rank: *integer, point_id: *integer, variant: *variant, settings: *settings, throughput_per_gpu: *number, min: *number, max: *number,
                change: {type: number, description: Against the best.}, interactivity: *maybe-number, runs: *integer}
    Search:
      type: object
      required: [key, arm, topology, variant, sku, settings, targets, range, best_conc, bracket, stopped, probes]
      properties:
        key: *text
        arm: *text
        topology: *text
        variant: *variant
        sku: *text
        settings: *settings
        targets: *targets
        range: {type: array, items: *integer}
        best_conc: {<<: *maybe-integer, description: The highest that has met all targets so far.}
        bracket: {type: array, items: *maybe-integer, description: "`best_conc`, and the lowest above it that missed."}
        stopped: {enum: [converged, none-passes, none-fails, budget, failed, cancelled, null]}
        probes:
          type: array
          items:
            type: object
            required: [point_id, conc, outcome, values, throughput_per_gpu, reason]
            properties:
              point_id: *integer
              conc: *integer
              outcome: {enum: [pending, met, missed, out-of-memory, failed, cancelled]}
              values: {type: object, description: Of the targets' metrics., additionalProperties: *maybe-number}
              throughput_per_gpu: *maybe-number
              reason: *maybe-text
    HistoryEntry:
      type: object
      description: One result. Those with the same `curve` and `conc` form a series.
      required: [key, topology, variant, sku, curve, conc, sweep_id, point_id, commit, pr, published, measured_at, image, runs, simulated, image_changed, step]
      properties:
        key: *text
        topology: *text
        variant: *variant
        sku: *text
        curve: *text
        conc: *integer
        sweep_id: *integer
        point_id: *integer
        commit: *maybe-text
        pr: *maybe-integer
        published: *flag
        measured_at: *known-time
        image: *text
        runs: *integer
        simulated: *flag
        throughput_per_gpu: *maybe-number
        interactivity: *maybe-number
        median_ttft: *maybe-number
        score: *number
        task: *text
        metric: *text
        image_changed: *flag
        step: {<<: *maybe-number, description: "A lasting change of throughput or score that begins here, as a share."}
    Coverage:
      type: object
      required: [identical, inputs_changed, changed, missing, failed, removed]
      additionalProperties: *integer
    Match:
      type: object
      required: [match, key, kind, topology, conc, source_point_id, differences, from_base]
      properties: {match: *text, key: *text, kind: *text, topology: *text, conc: *integer, source_point_id: *maybe-integer, differences: *texts, from_base: *flag}
    Reuse:
      type: object
      required: [run_id, sweep_id, coverage, gpu_hours_saved]
      properties:
        run_id: *integer
        sweep_id: *integer
        state: *text
        pr: *integer
        source_pr: *maybe-integer
        commit: *text
        actor: *text
        partial: *flag
        coverage: {$ref: "#/components/schemas/Coverage"}
        gaps: {<<: *matches, description: "Run with `fill`, left out with `partial`."}
        differences: {<<: *matches, description: "Reused although their inputs changed, or removed."}
        notes: *texts
        gpu_seconds_saved: *number
        gpu_hours_saved: *number
    Quarantine:
      type: object
      required: [pool, node, reason, until, probation, evidence]
      properties:
        pool: *text
        node: *text
        reason: *text
        until: *time
        probation: *flag
        evidence:
          type: array
          description: "The failures on the node since its last success. `proof` is suspect, failed-check, hardware-error or succeeded-elsewhere."
          items:
            type: object
            required: [attempt_id, point_id, cause, message, proof, at]
            properties: {attempt_id: {type: [integer, "null"]}, point_id: {type: [integer, "null"]}, cause: *text, message: *text, proof: *text, at: *known-time}
    Pool:
      type: object
      required: [name, cluster, sku, backend, runners, state, paused, reason, nodes, gpus, gpus_used, gpus_pending, queued, oldest_queued_at,
        quarantined, error, cluster_error, last_good_poll_at, gpu_seconds, gpus_on_hold, max_gpus, slurm_nodes, maintenance, expected_start_at]
      properties:
        name: *text
        cluster: *text
        sku: *text
        backend: {enum: [slurm, local]}
        runners: *texts
        state: {enum: [active, paused, draining, drained]}
        paused: *flag
        reason: *maybe-text
        nodes: *integer
        gpus: *integer
        gpus_used: *integer
        gpus_pending: *integer
        gpus_on_hold: {type: integer, description: "Of `gpus_used`, those that failed jobs keep for debugging."}
        max_gpus: {<<: *maybe-integer, description: The limit on `gpus_used` and `gpus_pending` together.}
        slurm_nodes:
          type: [object, "null"]
          description: The partition's nodes that the pool may use. Null where Slurm does not tell.
          required: [usable, drained, down, unusable]
          properties:
            usable: *integer
            drained: *integer
            down: *integer
            unusable: {type: array, items: {type: object, required: [node, state, reason], properties: {node: *text, state: {enum: [drained, down]}, reason: *text}}}
        maintenance:
          type: array
          description: Reservations with the flag MAINT that have not ended, the earliest first.
          items: {type: object, required: [name, starts_at, ends_at, nodes], properties: {name: *text, starts_at: *known-time, ends_at: *known-time, nodes: *texts}}
        expected_start_at: {<<: *time, description: When Slurm expects to start the first of the pool's pending jobs.}
        queued: *integer
        oldest_queued_at: *time
        quarantined: {type: array, items: {$ref: "#/components/schemas/Quarantine"}}
        error: {type: [string, "null"], description: "Why it takes no job for now: the words of Slurm, or a work-dir that cannot be written."}
        cluster_error: *maybe-text
        last_good_poll_at: *time
        gpu_seconds: {type: object, required: [useful, wasted, saved], properties: {useful: *number, wasted: *number, saved: *number}}
    Team:
      type: object
      required: [name, weight, gpus_held, max_gpus, max_gpus_by_pool, max_priority]
      properties:
        name: *text
        weight: *number
        gpus_held: {type: integer, description: By its running and pending jobs.}
        max_gpus: *maybe-integer
        max_gpus_by_pool: {type: object, additionalProperties: *integer}
        max_priority: *maybe-number
    Usage:
      type: object
      description: It has the names that `by` asked for. `gpu_hours` is the useful and the wasted time together.
      required: [gpu_hours, gpu_hours_useful, gpu_hours_wasted, gpu_hours_saved]
      properties: {team: *maybe-text, person: *maybe-text, sku: *maybe-text, recipe: *maybe-text,
        gpu_hours: *number, gpu_hours_useful: *number, gpu_hours_wasted: *number, gpu_hours_saved: *number}
    HeldAllocation:
      type: object
      required: [attempt_id, held_until, ssh, ssh_options, script]
      properties:
        attempt_id: *integer
        held_until: *time
        ssh: {<<: *maybe-text, description: The login node; null for the daemon's own host.}
        ssh_options: *texts
        script: {type: string, description: "Run it there with `sh`, as the cluster's user. Its arguments replace the interactive shell."}
    Recipe:
      type: object
      required: [key, model, framework, precision, runner, multinode, served]
      properties: {key: *text, model: *text, framework: *text, precision: *text, runner: *text, multinode: *flag, served: *flag}
    Event:
      type: object
      description: The data of a server-sent event. `id` is that of the sweep, point or attempt. It and `sweep_id` are 0 for a pool, cluster or node.
      required: [type, id, sweep_id, state, at]
      properties:
        type: {enum: [sweep, point, attempt, published, priority, pool, cluster, node]}
        id: *integer
        sweep_id: *integer
        state: {type: string, description: "A pool or cluster is `paused`, `draining` or `active`; a node is `quarantined` or `released`."}
        at: *time
        name: {type: string, description: "Of the pool, cluster or node."}
        pool: {type: string, description: The node's.}
        reason: *maybe-text
        priority: *number
    DroppedMessage:
      type: object
      required: [id, target, about, error, queued_at, dropped_at]
      properties: {id: *integer, target: *text, about: *text, error: *text, queued_at: *known-time, dropped_at: *time}
    Caller:
      type: object
      required: [name, role, team, version]
      properties: {name: *text, role: *role, team: *maybe-text, version: *text}
    Token:
      type: object
      required: [id, name, role]
      properties: {id: *integer, name: *text, role: *role, team: *maybe-text, created_at: *time, revoked_at: *time, token: {type: string, description: Shown once.}}
    List: &list {type: object, required: [items, next]}
x-replies:
  sweep: &sweep {"200": &one-sweep {description: The sweep., content: {application/json: {schema: {$ref: "#/components/schemas/Sweep"}}}}, default: *problem}
  point: &point {"200": {description: The point., content: {application/json: {schema: {$ref: "#/components/schemas/Point"}}}}, default: *problem}
  token: &token {description: The token., content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
  status: &status {description: Fine., content: {application/json: {schema: {type: object, required: [status], properties: {status: *text}}}}}
  file: &file {description: "The bytes. `X-File-Size` and `X-File-Offset` say which.", content: {"*/*": {}}}
  points: &points
    "200": {description: Oldest first., content: {application/json: {schema: {<<: *list, properties: {next: *maybe-text, items: {type: array, items: {$ref: "#/components/schemas/Point"}}}}}}}
    default: *problem
  pools: &pools
    "200": {description: The pools., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Pool"}}}}}}}
    default: *problem
  quarantine: &quarantine
    "200": {description: The nodes in quarantine., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Quarantine"}}}}}}}
    default: *problem
  hold: &hold
    x-role: operator
    parameters: [*name, *once]
    requestBody: {content: {application/json: {schema: {type: object, properties: {reason: *text}}}}}
    responses: *pools
  open: &open {x-role: anyone, security: []}
paths:
  /v1/sweeps:
    get:
      summary: Lists sweeps. `key`, `sku`, `cause` and `kind` match any of a sweep's points.
      x-role: viewer
      parameters: [*state, *pr, *key, *sku, *cause, *kind, *limit, *cursor]
      responses:
        "200": {description: Newest first., content: {application/json: {schema: {<<: *list, properties: {next: *maybe-text, items: {type: array, items: {$ref: "#/components/schemas/Sweep"}}}}}}}
        default: *problem
    post:
      summary: Starts a sweep, or with `dry_run` only plans it.
      x-role: bot
      parameters: [*once]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SweepRequest"}}}}
      responses:
        "200": {description: The plan of a dry run., content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}}
        "201": *one-sweep
        default: *problem
  /v1/sweeps/{id}:
    get: {summary: One sweep., x-role: viewer, parameters: [*id], responses: *sweep}
  /v1/sweeps/{id}/points:
    get: {summary: A sweep's points., x-role: viewer, parameters: [*id, *state, *key, *sku, *cause, *kind, *limit, *cursor], responses: *points}
  /v1/sweeps/{id}/results:
    get:
      summary: A sweep's valid results.
      x-role: viewer
      parameters:
        - *id
        - *kind
        - &format {name: format, in: query, schema: {enum: [json, csv]}}
        - {name: annotate, in: query, schema: *flag}
        - {name: repeats, in: query, description: "Each point's median run, or all its runs.", schema: {enum: [median, all]}}
      responses:
        "200":
          description: The rows.
          content:
            application/json: {schema: {type: array, items: {anyOf: [{$ref: "#/components/schemas/Result"}, {$ref: "#/components/schemas/EvalResult"}]}}}
            text/csv: {}
        default: *problem
  /v1/sweeps/{id}/compare:
    get:
      summary: Compares with another sweep, by default with each recipe's last published results.
      x-role: viewer
      parameters: [*id, &with {name: with, in: query, schema: *integer}, &threshold {name: threshold, in: query, schema: {type: number, default: 0.05}}]
      responses: {"200": {description: Point by point., content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}}, default: *problem}
  /v1/sweeps/{id}/confirm:
    post:
      summary: Starts the next repeats of a comparison's undecided points, on both sides.
      x-role: bot
      parameters: [*id, *with, *threshold, *once]
      responses:
        "200":
          description: The sweeps that run them. Ask again when all have succeeded; the list is empty once no more runs can help.
          content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Sweep"}}}}}}
        default: *problem
  /v1/sweeps/{id}/variants:
    get:
      summary: Ranks the variants of a grid.
      x-role: viewer
      parameters: [*id]
      responses:
        "200": {description: Point by point., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Ranking"}}}}}}}
        default: *problem
  /v1/sweeps/{id}/search:
    get:
      summary: A search's probes and answers.
      x-role: viewer
      parameters: [*id]
      responses:
        "200": {description: Arm by arm., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Search"}}}}}}}
        default: *problem
  /v1/sweeps/{id}/export:
    get:
      summary: The sweep in the layout that InferenceX-app ingests. Simulated results and experiments give 409.
      x-role: viewer
      parameters: [*id, {name: format, in: query, schema: {enum: [tar, json]}}]
      responses:
        "200":
          description: An archive, or its files as a list. Each has its `text`, or names a file of an attempt.
          content:
            application/x-tar: {}
            application/json: {schema: {<<: *list, properties: {items: {type: array, items: {type: object, required: [path], properties: {path: *text, text: *text, attempt_id: *integer, name: *text}}}}}}
        default: *problem
  /v1/history:
    get:
      summary: A recipe's results across commits, from its latest `limit` sweeps. Experiments are left out.
      x-role: viewer
      parameters: [{name: key, in: query, required: true, schema: *text}, {name: conc, in: query, schema: *integer}, *sku, *kind, *limit, *format]
      responses:
        "200":
          description: Series by series, oldest first.
          content:
            application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}}}}
            text/csv: {}
        default: *problem
  /v1/sweeps/{id}/estimate:
    get:
      summary: What is left of the sweep, and when it should finish.
      x-role: viewer
      parameters: [*id]
      responses:
        "200":
          description: "`finish_at` is null while it is unknown."
          content: {application/json: {schema: {$ref: "#/components/schemas/Estimate"}}}
        default: *problem
  /v1/sweeps/{id}/cancel:
    post: {summary: Cancels what is unfinished., x-role: bot, parameters: [*id, *once], responses: *sweep}
  /v1/sweeps/{id}/retry:
    post: {summary: Runs again what has no valid result., x-role: bot, parameters: [*id, *once], responses: *sweep}
  /v1/sweeps/{id}/publish:
    post: {summary: Marks a successful sweep as published and calls the webhooks., x-role: bot, parameters: [*id, *once], responses: *sweep}
  /v1/points:
    get: {summary: Points of all sweeps., x-role: viewer, parameters: [*state, *pr, *key, *sku, *cause, *kind, *limit, *cursor], responses: *points}
  /v1/points/{id}:
    get: {summary: One point., x-role: viewer, parameters: [*id], responses: *point}
  /v1/points/{id}/why:
    get:
      summary: Why the point waits, and its place in the order of dispatch.
      x-role: viewer
      parameters: [*id]
      responses:
        "200":
          description: "`code` is canary, preflight, import, back-off, paused, cluster-down, quarantine, pool-full, turn, no-pool or slurm."
          content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}
        default: *problem
  /v1/points/{id}/cancel:
    post: {summary: Cancels one point., x-role: bot, parameters: [*id, *once], responses: *point}
  /v1/points/{id}/retry:
    post: {summary: "Runs one point again, whatever its siblings did.", x-role: bot, parameters: [*id, *once], responses: *point}
  /v1/points/{id}/shell:
    post:
      summary: Says how to enter the allocation that the point's failed job keeps. Without one, it gives 409.
      x-role: bot
      parameters: [*id, *once]
      responses: {"200": {description: The way in., content: {application/json: {schema: {$ref: "#/components/schemas/HeldAllocation"}}}}, default: *problem}
  /v1/points/{id}/end-hold:
    post: {summary: Gives that allocation back., x-role: bot, parameters: [*id, *once], responses: *point}
  /v1/attempts/{id}:
    get:
      summary: One attempt, with its command and environment.
      x-role: viewer
      parameters: [*id]
      responses: {"200": {description: The attempt., content: {application/json: {schema: {$ref: "#/components/schemas/Attempt"}}}}, default: *problem}
  /v1/attempts/{id}/log:
    get:
      summary: The attempt's log.
      x-role: viewer
      parameters:
        - *id
        - *range
        - {name: tail, in: query, description: Lines from the end., schema: *integer}
        - {name: offset, in: query, schema: *integer}
        - {name: length, in: query, schema: *integer}
        - {name: follow, in: query, description: Streams until the attempt ends., schema: *flag}
      responses: {"200": *file, "206": *file, default: *problem}
  /v1/attempts/{id}/artifacts:
    get:
      summary: The attempt's files.
      x-role: viewer
      parameters: [*id]
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema:
                <<: *list
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Artifact"}}
                  left_out: {type: array, description: Files that were not kept., items: {type: object, required: [name, size, reason], properties: {name: *text, size: *integer, reason: *text}}}
        default: *problem
  /v1/attempts/{id}/artifacts/{path}:
    get:
      summary: Downloads one listed file.
      x-role: viewer
      parameters: [*id, *range, {name: path, in: path, required: true, schema: *text}]
      responses: {"200": *file, "206": *file, default: *problem}
  /v1/recipes:
    get:
      summary: The recipes of a revision. `served` says whether a pool serves the runner.
      x-role: viewer
      parameters: [{name: ref, in: query, schema: *text}]
      responses:
        "200":
          description: In the order of their files.
          content:
            application/json:
              schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Recipe"}}}}
        default: *problem
  /v1/reuse-sweep-run:
    post:
      summary: Makes a sweep at `ref` from the results of an earlier one. Gaps give 409 with the coverage.
      x-role: bot
      parameters: [*once]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [pr, ref], additionalProperties: false, properties: {pr: *integer, ref: *text, run_id: *integer, actor: *text, fill: *flag, partial: *flag, accept_changed: *flag}}
      responses: {"200": {description: What was reused., content: {application/json: {schema: {$ref: "#/components/schemas/Reuse"}}}}, default: *problem}
  /v1/chatops/command:
    post:
      summary: Carries out the last command in a chat message.
      x-role: bot
      parameters: [*once]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [text, actor], additionalProperties: false, properties: {text: *text, actor: *text, pr: *integer, ref: *text}}}}
      responses:
        "200":
          description: Also for a command that was refused or malformed.
          content:
            application/json:
              schema:
                type: object
                required: [text, ok, command, outcome]
                properties:
                  text: {type: string, description: Markdown.}
                  ok: *flag
                  command: {<<: *maybe-text, description: Null when the text holds none.}
                  outcome: {type: [object, "null"], description: What the matching route would have replied.}
        default: *problem
  /v1/chatops/github:
    post: {<<: *open, summary: "GitHub's webhook, signed with `X-Hub-Signature-256`.", responses: {"200": *status, "202": *status, default: *problem}}
  /v1/chatops/slack:
    post:
      <<: *open
      summary: Slack's slash commands, signed with `X-Slack-Signature`.
      responses: {"200": {description: A Slack message., content: {application/json: {schema: {type: object, required: [text]}}}}, default: *problem}
  /v1/events:
    get:
      summary: Server-sent events for each change of a sweep, point, attempt, pause or quarantine, kept for seven days.
      x-role: viewer
      parameters:
        - {name: Last-Event-ID, in: header, schema: *integer}
        - {name: after, in: query, description: "As the header. Without either, only new events come.", schema: *integer}
        - {name: sweep, in: query, schema: *integer}
      responses:
        "200": {description: "Events whose data is an `Event`, named by its `type`.", content: {text/event-stream: {}}}
        default: *problem
  /v1/pools:
    get: {summary: "Capacity, queue and quarantine.", x-role: viewer, responses: *pools}
  /v1/teams:
    get:
      summary: The configured teams, and what each holds.
      x-role: viewer
      responses:
        "200": {description: As configured., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Team"}}}}}}}
        default: *problem
  /v1/usage:
    get:
      summary: The GPU-hours of the jobs that ended in a period, and those that reuse saved in it.
      x-role: viewer
      parameters:
        - {name: by, in: query, description: "Any of `team`, `person`, `sku` and `recipe`, with commas between.", schema: {type: string, default: team}}
        - {name: from, in: query, description: "A date, an RFC 3339 time, or a time ago such as `7d`. By default 30 days before `to`.", schema: *text}
        - {name: to, in: query, description: "As `from`, and not included. By default now.", schema: *text}
        - {name: team, in: query, schema: *text}
        - *format
      responses:
        "200":
          description: The largest first.
          content:
            application/json: {schema: {<<: *list, properties: {from: *known-time, to: *known-time, items: {type: array, items: {$ref: "#/components/schemas/Usage"}}}}}
            text/csv: {}
        default: *problem
  /v1/whoami:
    get:
      summary: The token's name and role.
      x-role: viewer
      responses: {"200": {description: The caller., content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}}, default: *problem}
  /v1/admin/pools/{name}/pause: {post: {<<: *hold, summary: Dispatches nothing more to the pool.}}
  /v1/admin/pools/{name}/drain: {post: {<<: *hold, summary: Pauses the pool and takes back its jobs that have not started.}}
  /v1/admin/pools/{name}/resume: {post: {<<: *hold, summary: Ends a pause or a drain.}}
  /v1/admin/clusters/{name}/pause: {post: {<<: *hold, summary: Pauses all of the cluster's pools.}}
  /v1/admin/clusters/{name}/drain: {post: {<<: *hold, summary: Drains all of the cluster's pools.}}
  /v1/admin/clusters/{name}/resume: {post: {<<: *hold, summary: Ends the cluster's pause or drain.}}
  /v1/admin/quarantine:
    get: {summary: The nodes in quarantine., x-role: operator, responses: *quarantine}
    post:
      summary: Keeps jobs off a node, for `duration` or until it is released. A node that its cluster lacks is refused with 404.
      x-role: operator
      parameters: [*once]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [node], properties: {node: *text, pool: *text, reason: *text, duration: *text}}}}}
      responses: *quarantine
  /v1/admin/quarantine/{node}:
    delete:
      summary: Releases a node.
      x-role: operator
      parameters: [{name: node, in: path, required: true, schema: *text}, {name: pool, in: query, schema: *text}]
      responses: *quarantine
  /v1/admin/sweeps/{id}/priority:
    post:
      summary: Gives all of a sweep's points one priority.
      x-role: operator
      parameters: [*id, *once]
      requestBody: {required: true, content: {application/json: {schema: &priority {type: object, required: [priority], properties: {priority: *number}}}}}
      responses: {"200": {description: The new priority., content: {application/json: {schema: *priority}}}, default: *problem}
  /v1/admin/tokens:
    get:
      summary: The tokens that are not revoked.
      x-role: operator
      parameters: [*limit, *cursor]
      responses:
        "200": {description: Oldest first., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/Token"}}}}}}}
        default: *problem
    post:
      summary: Creates a token. Only its hash is stored.
      x-role: operator
      parameters: [*once]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [name, role], properties: {name: *text, role: *role, team: *text}}}}}
      responses: {"201": *token, default: *problem}
  /v1/admin/tokens/{id}:
    delete: {summary: Revokes a token., x-role: operator, parameters: [*id], responses: {"200": *token, default: *problem}}
  /v1/admin/reload:
    post:
      summary: Reads the configuration again. A bad file is refused, and the old one stays.
      x-role: operator
      parameters: [*once]
      responses: {"200": {description: Reloaded., content: {application/json: {schema: {type: object, required: [reloaded]}}}}, default: *problem}
  /v1/admin/backup:
    post:
      summary: Copies the database to state-dir/backups while the daemon runs.
      x-role: operator
      parameters: [*once]
      responses: {"200": {description: The copy., content: {application/json: {schema: {type: object, required: [path], properties: {path: *text}}}}}, default: *problem}
  /v1/admin/outbox:
    get:
      summary: The messages to GitHub, Slack or a webhook that were given up in the last 30 days.
      x-role: operator
      parameters: [*limit, *cursor]
      responses:
        "200": {description: Oldest first., content: {application/json: {schema: {<<: *list, properties: {items: {type: array, items: {$ref: "#/components/schemas/DroppedMessage"}}}}}}}
        default: *problem
  /v1/admin/outbox/{id}/resend:
    post:
      summary: Queues such a message again.
      x-role: operator
      parameters: [*id, *once]
      responses: {"200": {description: The message., content: {application/json: {schema: {$ref: "#/components/schemas/DroppedMessage"}}}}, default: *problem}
  /v1/admin/audit:
    get:
      summary: Who changed what.
      x-role: operator
      parameters: [*limit, *cursor]
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema: {<<: *list, properties: {items: {type: array, items: {type: object, properties: {id: *integer, at: *time, actor: *text, action: *text, target: *text, detail: *text}}}}}
        default: *problem
  /metrics:
    get: {summary: Prometheus metrics., x-role: viewer, responses: {"200": {description: The text format., content: {text/plain: {}}}, default: *problem}}
  /healthz:
    get: {<<: *open, summary: The process answers., responses: {"200": *status, default: *problem}}
  /readyz:
    get: {<<: *open, summary: The daemon can take work., responses: {"200": *status, default: *problem}}
  /openapi.json:
    get: {<<: *open, summary: This document., responses: {"200": {description: OpenAPI 3.1., content: {application/json: {schema: {type: object}}}}, default: *problem}}
  /:
    get: {<<: *open, summary: The dashboard., responses: {"200": {description: Its page., content: {text/html: {}}}, default: *problem}}
  /app.js:
    get: {<<: *open, summary: The dashboard's script., responses: {"200": {description: The script., content: {text/javascript: {}}}, default: *problem}}
  /app.css:
    get: {<<: *open, summary: The dashboard's style., responses: {"200": {description: The style sheet., content: {text/css: {}}}, default: *problem}}
