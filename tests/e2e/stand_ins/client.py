"""Stands in for InferenceX's clients. Like them, it needs /logs and fails without a variable."""

import json
import os
import sys
import time
import urllib.request
from pathlib import Path

env = os.environ
LOGS = Path(env["RESULT_DIR"].removesuffix("/agentic"))


def ask(url):
    with urllib.request.urlopen(f"{url}/v1/completions", b"{}", timeout=30) as reply:
        assert json.load(reply)["choices"]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def measure(conc, path):
    start = time.time()
    for _ in range(10):
        ask(f"http://{env['SRT_FRONTEND_HOST']}:{env['SRT_FRONTEND_PORT']}")
    end = time.time()
    times = {"benchmark_start_time_unix": start, "benchmark_end_time_unix": end, "duration": end - start}
    tokens = {"total_input_tokens": 700, "total_output_tokens": 100}
    rates = {"output_throughput": 100, "total_token_throughput": 800}
    write(
        path,
        {"max_concurrency": conc, "completed": 10 * conc, "key": env["OPENAI_API_KEY"], **times, **tokens, **rates},
    )
    if "SRT_MEASUREMENT_WINDOW_DIR" in env:
        window = {
            "schema_version": 1,
            "benchmark_type": "custom",
            "result_path": str(path.relative_to(LOGS)),
            "concurrency": conc,
            "clock_source": "head_node_unix_clock",
            "status": "completed",
            "reason": None,
        }
        (Path(env["SRT_MEASUREMENT_WINDOW_DIR"]) / path.name).write_text(json.dumps(times | window))


def replay():
    conc = int(env["CONC"])
    measure(conc, LOGS / f"agentic/conc_{conc}/agentic_power_concurrency_{conc}.json")
    row = {
        "conc": conc,
        "num_requests_successful": 10,
        "request_metrics": {"throughput": {"output": {"tokens_per_second": 100}}},
    }
    write(Path(f"{env['RESULT_FILENAME']}_conc{conc}.json"), row)


def evaluate():
    ask(sys.argv[2])
    folder = LOGS / "eval_results" if env["IS_MULTINODE"] == "true" else Path()
    write(folder / "results_1.json", {"results": {"gsm8k": {"exact_match,strict-match": 0.95}}})


if sys.argv[1] == "eval":
    evaluate()
elif sys.argv[1] == "agentic":
    replay()
elif sys.argv[1] == "single":
    measure(int(env["CONC"]), LOGS / f"{env['RESULT_FILENAME']}.json")
else:
    prefill, decode = (int(env[f"{role}_NUM_WORKERS"]) * int(env[f"{role}_TP"]) for role in ("PREFILL", "DECODE"))
    for conc in env["CONC_LIST"].split():
        name = f"results_concurrency_{conc}_gpus_{prefill + decode}_ctx_{prefill}_gen_{decode}.json"
        measure(int(conc), LOGS / f"sa-bench_isl_{env['ISL']}_osl_{env['OSL']}" / name)
