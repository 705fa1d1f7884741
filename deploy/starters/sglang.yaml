# How to run a point. Commands get its values as variables, which `sweepd render starter` lists.
launches:
  - name: sglang
    services:
      - name: server
        command: >-
          exec python3 -m sglang.launch_server --model-path "${MODEL_PATH:-$MODEL}" --served-model-name "$MODEL"
          --host 127.0.0.1 --port "$PORT" --tp-size "$TP" --context-length "$MAX_MODEL_LEN"
        # Ready means that it has answered a completion. It is stopped after 15 minutes without progress.
        ready: {path: /health, completion: true, stall: 15m}
    # sweepd reads the client's own result file.
    run: >-
      python3 -m sglang.bench_serving --backend sglang --host 127.0.0.1 --port "$PORT" --model "${MODEL_PATH:-$MODEL}"
      --dataset-name random-ids --random-input-len "$ISL" --random-output-len "$OSL" --random-range-ratio 1
      --max-concurrency "$CONC" --num-prompts $((10 * CONC)) --output-file "$RESULT_FILENAME.jsonl"
