# How to run a point. Commands get its values as variables, which `sweepd render starter` lists.
launches:
  - name: llama.cpp
    services:
      - name: server
        command: |
          if [[ $MODEL == *.gguf ]]; then source=(--model "$MODEL"); else source=(--hf-repo "$MODEL"); fi
          # The context is divided among the parallel requests.
          exec llama-server "${source[@]}" --alias "$MODEL" --host 127.0.0.1 --port "$PORT" \
            --n-gpu-layers 999 --parallel "$CONC" --ctx-size $((CONC * MAX_MODEL_LEN))
        # Ready means that it has answered a completion. It is stopped after 15 minutes without progress.
        ready: {path: /health, completion: true, stall: 15m}
    # llama.cpp has no client for its server, so this is the small streaming one that comes with sweepd.
    run: >-
      "${SWEEPD_CLIENT:-sweepd-sim}" bench --input-tokens "$ISL" --output-tokens "$OSL" --requests $((5 * CONC))
