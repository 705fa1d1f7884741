groups:
  - name: sweepd
    rules:
      - alert: SweepdDown
        expr: up{job="sweepd"} == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: sweepd does not answer
          runbook: "Jobs run on, but none is started or collected. Read `journalctl -u sweepd`."
      - alert: SweepdStoreUnwritable
        expr: sweepd_store_writable == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: sweepd cannot write its database
          runbook: "Free space under state-dir; /readyz names the error. It recovers by itself."
      - alert: SweepdClusterSilent
        expr: sweepd_last_good_poll_age_seconds > 600
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The cluster {{ $labels.cluster }} has not been listed for 10 minutes
          runbook: "`sweepd admin pools` shows the error. Try `squeue` or `ssh` as the daemon's user."
      - alert: SweepdPoolIdleWithQueue
        expr: sweepd_queue_oldest_age_seconds > 3600 and sweepd_gpus_used == 0 and sweepd_pool_paused == 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: The pool {{ $labels.pool }} runs nothing while points wait
          runbook: "Ask `sweepd why POINT`. If Slurm holds the jobs, look at `sinfo -R`."
      - alert: SweepdPoolPaused
        expr: sweepd_pool_paused == 1 and sweepd_queue_depth > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The pool {{ $labels.pool }} is paused while points wait
          runbook: "`sweepd admin pools` says by whom or why. Mend the cause, then `sweepd admin resume POOL`."
      - alert: SweepdPoolRefusing
        expr: sweepd_pool_refusing == 1 and sweepd_gpus_used == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The pool {{ $labels.pool }} takes no job
          runbook: "`sweepd admin pools` has Slurm's words. Look at the partition's state, the QOS limits and `work-dir`."
      - alert: SweepdPoolWithoutNodes
        expr: sweepd_pool_nodes{state="usable"} == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Slurm can use no node of the pool {{ $labels.pool }}
          runbook: "`sweepd admin pools` names each drained or down node, with Slurm's reason."
      - alert: SweepdNodesQuarantined
        expr: sweepd_quarantined_nodes > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The pool {{ $labels.pool }} has nodes in quarantine
          runbook: "`sweepd admin pools` names node and cause. Mend the node, then `sweepd admin release NODE`."
      - alert: SweepdWastingGpus
        expr: sum by (pool) (increase(sweepd_gpu_seconds_total{use="wasted"}[6h])) > (36000 + sum by (pool) (increase(sweepd_gpu_seconds_total{use="useful"}[6h])))
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The pool {{ $labels.pool }} wastes more GPU time than it uses
          runbook: "Find the leading cause in `sweepd_attempts_total`, and its points under /v1/points?cause=CAUSE."
      - alert: SweepdOutboxStuck
        expr: sweepd_outbox_oldest_age_seconds > 900
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: Messages to GitHub, Slack or a webhook are not getting through
          runbook: "The daemon's log has the target and status. A 401 means that its token has expired."
      - alert: SweepdMessagesDropped
        expr: increase(sweepd_outbox_dropped_total[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: Messages to {{ $labels.target }} were given up
          runbook: "`sweepd admin outbox` says why. Mend the cause, then `sweepd admin resend MESSAGE`."
      - alert: SweepdMergedWithoutResults
        expr: increase(sweepd_unpublished_merges_total[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: A pull request was merged, and its changelog entries have no published results
          runbook: "The daemon's log names it under `merged without results`, and its comment says what to do."
