# How to run a point. Commands get its values as variables, which `sweepd render starter` lists.
launches:
  - name: vllm
    services:
      - name: server
        command: >-
          exec vllm serve "${MODEL_PATH:-$MODEL}" --served-model-name "$MODEL" --host 127.0.0.1 --port "$PORT"
          --tensor-parallel-size "$TP" --max-model-len "$MAX_MODEL_LEN"
        # Ready means that it has answered a completion. It is stopped after 15 minutes without progress.
        ready: {path: /health, completion: true, stall: 15m}
    # sweepd reads the client's own result file.
    run: >-
      vllm bench serve --host 127.0.0.1 --port "$PORT" --model "${MODEL_PATH:-$MODEL}" --served-model-name "$MODEL"
      --dataset-name random --random-input-len "$ISL" --random-output-len "$OSL" --ignore-eos
      --max-concurrency "$CONC" --num-prompts $((10 * CONC))
      --percentile-metrics ttft,tpot,itl,e2el --metric-percentiles 90,99
      --save-result --result-filename "$RESULT_FILENAME.json"
