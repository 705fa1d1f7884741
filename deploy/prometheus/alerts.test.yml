# Run with: promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: SweepdDown fires
    interval: 1m
    input_series:
      - {series: 'up{job="sweepd"}', values: 0x20}
    alert_rule_test:
      - alertname: SweepdDown
        eval_time: 19m
        exp_alerts:
          - exp_labels: {job: sweepd, severity: page}
            exp_annotations:
              summary: sweepd does not answer
              runbook: "Jobs run on, but none is started or collected. Read `journalctl -u sweepd`."
  - name: SweepdDown stays quiet
    interval: 1m
    input_series:
      - {series: 'up{job="sweepd"}', values: 1 1 0 0 1x16}
    alert_rule_test:
      - alertname: SweepdDown
        eval_time: 19m
  - name: SweepdStoreUnwritable fires
    interval: 1m
    input_series:
      - {series: 'sweepd_store_writable', values: 0x20}
    alert_rule_test:
      - alertname: SweepdStoreUnwritable
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: sweepd cannot write its database
              runbook: "Free space under state-dir; /readyz names the error. It recovers by itself."
  - name: SweepdStoreUnwritable stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_store_writable', values: 1x20}
    alert_rule_test:
      - alertname: SweepdStoreUnwritable
        eval_time: 19m
  - name: SweepdClusterSilent fires
    interval: 1m
    input_series:
      - {series: 'sweepd_last_good_poll_age_seconds{cluster="a"}', values: 0+60x20}
    alert_rule_test:
      - alertname: SweepdClusterSilent
        eval_time: 19m
        exp_alerts:
          - exp_labels: {cluster: a, severity: page}
            exp_annotations:
              summary: The cluster a has not been listed for 10 minutes
              runbook: "`sweepd admin pools` shows the error. Try `squeue` or `ssh` as the daemon's user."
  - name: SweepdClusterSilent stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_last_good_poll_age_seconds{cluster="a"}', values: 5x20}
    alert_rule_test:
      - alertname: SweepdClusterSilent
        eval_time: 19m
  - name: SweepdPoolIdleWithQueue fires
    interval: 1m
    input_series:
      - {series: 'sweepd_queue_oldest_age_seconds{pool="a"}', values: 4000+60x20}
      - {series: 'sweepd_gpus_used{pool="a"}', values: 0x20}
      - {series: 'sweepd_pool_paused{pool="a"}', values: 0x20}
    alert_rule_test:
      - alertname: SweepdPoolIdleWithQueue
        eval_time: 19m
        exp_alerts:
          - exp_labels: {pool: a, severity: page}
            exp_annotations:
              summary: The pool a runs nothing while points wait
              runbook: "Ask `sweepd why POINT`. If Slurm holds the jobs, look at `sinfo -R`."
  - name: SweepdPoolIdleWithQueue stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_queue_oldest_age_seconds{pool="a"}', values: 4000+60x20}
      - {series: 'sweepd_gpus_used{pool="a"}', values: 8x20}
      - {series: 'sweepd_pool_paused{pool="a"}', values: 0x20}
    alert_rule_test:
      - alertname: SweepdPoolIdleWithQueue
        eval_time: 19m
  - name: SweepdPoolPaused fires
    interval: 1m
    input_series:
      - {series: 'sweepd_pool_paused{pool="a"}', values: 1x20}
      - {series: 'sweepd_queue_depth{pool="a"}', values: 3x20}
    alert_rule_test:
      - alertname: SweepdPoolPaused
        eval_time: 19m
        exp_alerts:
          - exp_labels: {pool: a, severity: ticket}
            exp_annotations:
              summary: The pool a is paused while points wait
              runbook: "`sweepd admin pools` says by whom or why. Mend the cause, then `sweepd admin resume POOL`."
  - name: SweepdPoolPaused stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_pool_paused{pool="a"}', values: 1x20}
      - {series: 'sweepd_queue_depth{pool="a"}', values: 0x20}
    alert_rule_test:
      - alertname: SweepdPoolPaused
        eval_time: 19m
  - name: SweepdPoolRefusing fires
    interval: 1m
    input_series:
      - {series: 'sweepd_pool_refusing{pool="a"}', values: 1x20}
      - {series: 'sweepd_gpus_used{pool="a"}', values: 0x20}
    alert_rule_test:
      - alertname: SweepdPoolRefusing
        eval_time: 19m
        exp_alerts:
          - exp_labels: {pool: a, severity: ticket}
            exp_annotations:
              summary: The pool a takes no job
              runbook: "`sweepd admin pools` has Slurm's words. Look at the partition's state, the QOS limits and `work-dir`."
  - name: SweepdPoolRefusing stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_pool_refusing{pool="a"}', values: 1x20}
      - {series: 'sweepd_gpus_used{pool="a"}', values: 8x20}
    alert_rule_test:
      - alertname: SweepdPoolRefusing
        eval_time: 19m
  - name: SweepdNodesQuarantined fires
    interval: 1m
    input_series:
      - {series: 'sweepd_quarantined_nodes{pool="a"}', values: 1x20}
    alert_rule_test:
      - alertname: SweepdNodesQuarantined
        eval_time: 19m
        exp_alerts:
          - exp_labels: {pool: a, severity: ticket}
            exp_annotations:
              summary: The pool a has nodes in quarantine
              runbook: "`sweepd admin pools` names node and cause. Mend the node, then `sweepd admin release NODE`."
  - name: SweepdNodesQuarantined stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_quarantined_nodes{pool="a"}', values: 1x5 0x14}
    alert_rule_test:
      - alertname: SweepdNodesQuarantined
        eval_time: 19m
  - name: SweepdWastingGpus fires
    interval: 1m
    input_series:
      - {series: 'sweepd_gpu_seconds_total{pool="a",use="wasted"}', values: 0+9000x20}
      - {series: 'sweepd_gpu_seconds_total{pool="a",use="useful"}', values: 0+100x20}
    alert_rule_test:
      - alertname: SweepdWastingGpus
        eval_time: 19m
        exp_alerts:
          - exp_labels: {pool: a, severity: ticket}
            exp_annotations:
              summary: The pool a wastes more GPU time than it uses
              runbook: "Find the leading cause in `sweepd_attempts_total`, and its points under /v1/points?cause=CAUSE."
  - name: SweepdWastingGpus stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_gpu_seconds_total{pool="a",use="wasted"}', values: 0+9000x20}
      - {series: 'sweepd_gpu_seconds_total{pool="a",use="useful"}', values: 0+20000x20}
    alert_rule_test:
      - alertname: SweepdWastingGpus
        eval_time: 19m
  - name: SweepdOutboxStuck fires
    interval: 1m
    input_series:
      - {series: 'sweepd_outbox_oldest_age_seconds', values: 0+60x20}
    alert_rule_test:
      - alertname: SweepdOutboxStuck
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: Messages to GitHub, Slack or a webhook are not getting through
              runbook: "The daemon's log has the target and status. A 401 means that its token has expired."
  - name: SweepdOutboxStuck stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_outbox_oldest_age_seconds', values: 20x20}
    alert_rule_test:
      - alertname: SweepdOutboxStuck
        eval_time: 19m
  - name: SweepdMessagesDropped fires
    interval: 1m
    input_series:
      - {series: 'sweepd_outbox_dropped_total{target="github"}', values: 0x10 1x10}
    alert_rule_test:
      - alertname: SweepdMessagesDropped
        eval_time: 19m
        exp_alerts:
          - exp_labels: {target: github, severity: ticket}
            exp_annotations:
              summary: Messages to github were given up
              runbook: "`sweepd admin outbox` says why. Mend the cause, then `sweepd admin resend MESSAGE`."
  - name: SweepdMessagesDropped stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_outbox_dropped_total{target="github"}', values: 3x20}
    alert_rule_test:
      - alertname: SweepdMessagesDropped
        eval_time: 19m
  - name: SweepdMergedWithoutResults fires
    interval: 1m
    input_series:
      - {series: 'sweepd_unpublished_merges_total', values: 0x10 1x10}
    alert_rule_test:
      - alertname: SweepdMergedWithoutResults
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations:
              summary: A pull request was merged, and its changelog entries have no published results
              runbook: "The daemon's log names it under `merged without results`, and its comment says what to do."
  - name: SweepdMergedWithoutResults stays quiet
    interval: 1m
    input_series:
      - {series: 'sweepd_unpublished_merges_total', values: 3x20}
    alert_rule_test:
      - alertname: SweepdMergedWithoutResults
        eval_time: 19m
  - name: SweepdPoolWithoutNodes fires for that pool alone
    interval: 1m
    input_series:
      - {series: 'sweepd_pool_nodes{pool="h200",state="usable"}', values: 0x20}
      - {series: 'sweepd_pool_nodes{pool="b300",state="usable"}', values: 1x20}
      - {series: 'sweepd_pool_nodes{pool="b300",state="down"}', values: 0x20}
    alert_rule_test:
      - alertname: SweepdPoolWithoutNodes
        eval_time: 19m
        exp_alerts:
          - exp_labels: {pool: h200, state: usable, severity: ticket}
            exp_annotations:
              summary: Slurm can use no node of the pool h200
              runbook: "`sweepd admin pools` names each drained or down node, with Slurm's reason."
