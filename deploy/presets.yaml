# The launches that `preset:` names. A launch's own keys are laid over its preset's.
# They state no `speculation`: the recipe, or InferenceX's own scripts, set the acceptance length.

inferencex-script:
  match: {multinode: false}
  inputs:
    - benchmarks/single_node/*.sh
    - benchmarks/single_node/chat_templates
    - benchmarks/benchmark_lib.sh
    - benchmarks/runtime_settings.sh
    - utils/bench_serving
    - utils/evals
    - utils/agentic*
    - utils/aiperf
    - utils/process_result.py
    - utils/aggregate_power*.py
    - infx/*.py
  env: &workflow
    PYTHONDONTWRITEBYTECODE: "1"
    GPU_METRICS_CSV: gpu_metrics.csv
    GPU_MONITOR_INTERVAL: "1"
  ready: {path: /health, stall: 30m, limit: 3h}
  # A missing script is found before a GPU is taken.
  preflight: &find-script |
    sku=${RUNNER_TYPE#cluster:}
    base=benchmarks/single_node/$SCENARIO_SUBDIR${EXP_NAME%%_*}_${PRECISION}_${sku%%-*}
    [[ $SPEC_DECODING == mtp ]] && spec=_mtp || spec=
    script=${base}_$FRAMEWORK$spec.sh
    [[ -f $script || $FRAMEWORK == trt || $FRAMEWORK == atom ]] || script=$base$spec.sh
    [[ -f $script ]] || { echo "error: neither ${base}_$FRAMEWORK$spec.sh nor $script is in the repository"; exit 1; }
    [[ -z ${PREFLIGHT:-} ]] || exit 0
    [[ ! -f benchmarks/runtime_settings.sh ]] || source benchmarks/runtime_settings.sh
    exec bash "$script"
  run: *find-script
  # An agentic job writes the published form itself.
  process: &process |
    [[ $IS_AGENTIC == 0 ]] || exit 0
    python=${INFERENCEX_RESULTS_PYTHON:-python3}
    if [[ $IS_MULTINODE == false && ! -f $RESULT_FILENAME.json ]]; then
      exit 0
    elif [[ -f infx/results/fixed_sequence.py ]]; then
      [[ $IS_MULTINODE == true ]] && all=--all || all=
      exec "$python" -m infx.results.fixed_sequence $all
    elif [[ ! -f utils/process_result.py ]]; then
      exit 0
    elif [[ $IS_MULTINODE == false ]]; then
      exec "$python" utils/process_result.py
    fi
    for file in "$RESULT_FILENAME"_*.json; do
      [[ $file != *.pytorch.json && $file =~ .*_gpus_([0-9]+) ]] || continue
      export PREFILL_GPUS=${BASH_REMATCH[1]} DECODE_GPUS=0
      [[ ! $file =~ .*_ctx_([0-9]+)_gen_([0-9]+) ]] || PREFILL_GPUS=${BASH_REMATCH[1]} DECODE_GPUS=${BASH_REMATCH[2]}
      RESULT_FILENAME=${file%.json} "$python" utils/process_result.py || exit
    done

# sweepd compiles the row's srt-slurm recipe. The recipe itself, and the files that it names, are inputs in any case.
srt-recipe:
  recipe: compile
  workspace: /infmax-workspace
  inputs:
    - benchmarks/srt_*.sh
    - benchmarks/benchmark_lib.sh
    - benchmarks/runtime_settings.sh
    - benchmarks/*_node/srt_*.sh
    - benchmarks/multi_node/agentic_srt.sh
    - benchmarks/multi_node/runtime_settings.sh
    - benchmarks/single_node/chat_templates
    - utils/bench_serving
    - utils/evals
    - utils/agentic*
    - utils/aiperf
    - utils/srt-slurm
    - utils/process_result.py
    - utils/aggregate_power*.py
    - infx/bench*
    - infx/evals
    - infx/results
  env: *workflow
  ready: {stall: 30m, limit: 4h}
  process: *process

inferencex-launcher:
  submits-jobs: true
  inputs:
    - runners
    - benchmarks/*.sh
    - benchmarks/*.py
    - benchmarks/single_node/chat_templates
    - configs/runners.yaml
    - configs/srt-recipes
    - "*golden_al_distribution"
    - utils/bench_serving
    - utils/evals
    - utils/agentic*
    - utils/aiperf
    - utils/srt-slurm
    - utils/process_result.py
    - utils/aggregate_power*.py
    - infx/*.py
  env: {<<: *workflow, ENROOT_IMPORT_TIME_LIMIT: "120"}
  ready: {stall: 45m, limit: 4h}
  run: |
    [[ ! -f benchmarks/runtime_settings.sh ]] || source benchmarks/runtime_settings.sh
    [[ ! -f runners/runtime_settings.sh ]] || source runners/runtime_settings.sh
    [[ $IS_MULTINODE == false || ! -f benchmarks/multi_node/runtime_settings.sh ]] || source benchmarks/multi_node/runtime_settings.sh
    export HF_HUB_CACHE=${HF_HUB_CACHE:-/mnt/hf_hub_cache/}
    [[ ! -d infx/launch ]] || exec "${INFERENCEX_LAUNCH_PYTHON:-python3}" -m infx.launch run
    exec bash "runners/launch_${RUNNER_NAME%%_*}.sh"
  process: *process

# For a site that has NVIDIA's srtctl set up, with its srtslurm.yaml. It names its job after RUNNER_NAME.
srtctl:
  submits-jobs: true
  recipe: srtctl
  match: {multinode: true}
  inputs: [utils/srt-slurm, utils/process_result.py, utils/aggregate_power*.py, infx/results]
  env: *workflow
  ready: {stall: 45m, limit: 4h, logs: ["outputs/*/logs/*.log", "outputs/*/logs/*.out"]}
  run: |
    set -e
    shopt -s nullglob
    recipe=${SRT_RECIPE:-${CONFIG_FILE:?the row names no recipe}}
    [[ $EVAL_ONLY == false ]] || recipe=${EVAL_SRT_RECIPE:-${EVAL_CONFIG_FILE:-$recipe}}
    [[ $recipe != recipes/* ]] || recipe=benchmarks/multi_node/srt-slurm-recipes/${recipe#recipes/}
    reply=$(srtctl apply --file "$recipe" --output "$PWD/outputs" --json --yes)
    [[ $reply =~ \"slurm_job_id\":\ *\"?([0-9]+) ]] || { echo "error: srtctl submitted no job: $reply"; exit 1; }
    job=${BASH_REMATCH[1]}
    # A squeue that fails says nothing about the job.
    until queue=$(squeue --noheader --me --name="$RUNNER_NAME" --format=%A) && ! grep -qx "$job" <<<"$queue"; do
      sleep "${SRTCTL_POLL_SECONDS:-15}"
    done
    mv "outputs/$job/logs" LOGS
    for file in LOGS/*/results_concurrency_*.json; do
      cp "$file" "${RESULT_FILENAME}_conc${file##*results_concurrency_}"
    done
    for file in LOGS/eval_results/*.json LOGS/"$RESULT_FILENAME"_conc*.json; do cp "$file" .; done
  process: *process
