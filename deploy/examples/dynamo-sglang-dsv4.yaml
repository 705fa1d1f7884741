# DeepSeek-V4-Pro on Dynamo and SGLang with six DSpark tokens, on GB300: aggregate, and prefill with decode.
# The image must hold ai-dynamo, etcd and nats-server.
launches:
  - &dynamo
    name: dsv4-dynamo-aggregate
    match: {model-prefix: dsv4, framework: dynamo-sglang, disagg: false}
    inputs: [benchmarks/benchmark_lib.sh, "utils/agentic*", utils/aiperf, utils/evals]
    env: {SGLANG_RAGGED_VERIFY_MODE: static, SGLANG_DEFAULT_THINKING: 1, SGLANG_DSV4_REASONING_EFFORT: high}
    # Gives SGLANG_SIMULATE_ACC_LEN and its two companions for throughput, and nothing for evals.
    speculation: {method: dspark, draft-length: 6}
    services:
      - &etcd
        name: etcd
        ports: [peer]
        command: >-
          exec etcd --data-dir "$(mktemp -d)" --listen-client-urls "http://0.0.0.0:$PORT"
          --advertise-client-urls "http://$NODE_ADDR:$PORT" --listen-peer-urls "http://127.0.0.1:$PEER"
        ready: {path: /health, count-workers: false}
      - &nats
        name: nats
        command: exec nats-server --jetstream --store_dir "$(mktemp -d)" --port "$PORT"
        ready: {path: ""}
      - &worker
        name: worker
        role: worker
        after: [etcd, nats]
        # With DP attention SGLang also binds ports above that of --dist-init-addr: six, and one for each rank.
        ports: {dist: 24, bootstrap: 1, engine: 1}
        command: |
          # The ports that were picked on the two services' own node.
          export ETCD_ENDPOINTS=$ETCD_URLS NATS_SERVER=nats://$NATS_ENDPOINTS DYN_SYSTEM_PORT=$PORT
          case $ROLE in
            worker) flags=(--mem-fraction-static 0.94 --chunked-prefill-size 8192 --moe-runner-backend flashinfer_mxfp4
              --max-running-requests $((4 * CONC))) ;;
            prefill) flags=(--mem-fraction-static 0.85 --enable-hierarchical-cache --hicache-write-policy write_back
              --hicache-ratio 1 --max-running-requests $((CONC > 1440 ? 1024 : (CONC > 960 ? 512 : 256)))) ;;
            decode) flags=(--mem-fraction-static 0.9 --max-running-requests 3072) ;;
          esac
          [[ $ROLE == worker ]] || flags+=(--disaggregation-mode "$ROLE" --disaggregation-transfer-backend mooncake
            --disaggregation-bootstrap-port "$BOOTSTRAP" --moe-a2a-backend megamoe --page-size 256
            --chunked-prefill-size 65536)
          [[ $WORKER_DP_ATTN == false ]] || flags+=(--enable-dp-attention --dp-size "$WORKER_TP")
          exec python3 -m dynamo.sglang --model-path "${MODEL_PATH:-$MODEL}" --served-model-name "$MODEL" \
            --host 0.0.0.0 --port "$ENGINE" --tp-size "$WORKER_TP" --ep-size "$WORKER_EP" --trust-remote-code \
            --nnodes "$NNODES" --node-rank "$NODE_RANK" --dist-init-addr "$LEADER_ADDR:$LEADER_DIST" \
            --speculative-algorithm DSPARK --speculative-dspark-block-size "$DRAFT_LENGTH" \
            --speculative-num-steps 1 --speculative-eagle-topk 1 \
            --speculative-num-draft-tokens $((DRAFT_LENGTH + 1)) "${flags[@]}"
        ready: {path: /health, stall: 30m, limit: 4h}
      - &frontend
        name: frontend
        after: [etcd, nats]
        command: |
          export ETCD_ENDPOINTS=$ETCD_URLS NATS_SERVER=nats://$NATS_ENDPOINTS
          exec python3 -m dynamo.frontend --http-port "$PORT" --router-mode kv
        # Dynamo says 200 with no worker at all, so sweepd also counts them.
        ready: {path: /health, completion: true, stall: 30m, limit: 4h}
    run: |
      export AIPERF_SERVER_URL=http://localhost:$PORT
      source benchmarks/benchmark_lib.sh
      install_agentic_deps && resolve_trace_source && build_replay_cmd "$RESULT_DIR" &&
        run_agentic_replay_and_write_outputs "$RESULT_DIR"
    eval: source benchmarks/benchmark_lib.sh && run_eval --port "$PORT"

  - <<: *dynamo
    name: dsv4-dynamo-disaggregated
    match: {model-prefix: dsv4, framework: dynamo-sglang, disagg: true}
    services:
      - {<<: *etcd, node: infra}
      - {<<: *nats, node: infra}
      - {<<: *worker, name: prefill, role: prefill}
      - {<<: *worker, name: decode, role: decode}
      - *frontend
