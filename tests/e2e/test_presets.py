"""The presets, with scripts of our own that keep to InferenceX's contract."""

import yaml
from harness import RESULT, gated, recipe, run, until
from recipe_site import commit_recipes
from recipe_site import disaggregated as disaggregated_recipe
from test_fleet import disaggregated, worker

PROCESSOR = """import json, os
name = os.environ["RESULT_FILENAME"]
raw = json.load(open(name + ".json"))
json.dump({"conc": raw["max_concurrency"], "tput_per_gpu": 5, "power_valid": int(os.path.exists("powered")), "prefill": os.environ.get("PREFILL_GPUS")}, open(f"agg_{name}.json", "w"))
"""
SCRIPT = (
    "sweepd-sim serve >server.log 2>&1 &\nuntil curl -sf 127.0.0.1:$PORT/health; do sleep 0.1; done\nsweepd-sim bench\n"
)


def test_scripts_are_found_by_the_naming_rule_and_processed(site):
    folder = "benchmarks/single_node/fixed_seq_len"
    files = {
        f"{folder}/test_fp8_h200.sh": f"touch powered\n{SCRIPT}",
        f"{folder}/test_fp8_h200_sglang_mtp.sh": SCRIPT,
        "utils/process_result.py": PROCESSOR,
    }
    speculative = recipe(
        framework="sglang", runner="h200-dgxc", rows=[{"tp": 1, "conc-list": [2], "spec-decoding": "mtp"}]
    )
    site.commit({"bare": recipe(), "tagged": speculative, "scriptless": recipe(precision="fp4")}, files)
    site.start(launch={"preset": "inferencex-script"})
    missing = site.finish(site.submit(), "failed")[2]
    assert site.results(1) == [
        {"conc": 1, "tput_per_gpu": 5, "power_valid": 1, "prefill": None, "simulated": True},
        {"conc": 2, "tput_per_gpu": 5, "power_valid": 0, "prefill": None, "simulated": True},
    ]
    assert missing["attempts"][0]["purpose"] == "preflight"
    assert "test_fp4_h200.sh" in missing["reason"]


def test_require_power_fails_a_point_without_it(site):
    entry = recipe(
        scenarios={
            "fixed-seq-len": [
                {"isl": 8192, "osl": 1024, "require-power": True, "search-space": [{"tp": 1, "conc-list": [1]}]}
            ]
        }
    )
    site.commit(
        {"a": entry},
        {"benchmarks/single_node/fixed_seq_len/test_fp8_h200.sh": SCRIPT, "utils/process_result.py": PROCESSOR},
    )
    site.start(launch={"preset": "inferencex-script"})
    assert "power" in site.finish(site.submit(), "failed")[0]["reason"]


def test_a_launchers_jobs_are_followed_counted_and_cancelled_with_it(site, lab):
    gate = site.folder / "gate"
    launcher = f"""sbatch --wait -J $RUNNER_NAME -p gb300 -N2 --exclusive -o $PWD/job-%j.out --wrap 'echo inside; {gated(gate)}'
        for conc in $CONC_LIST; do
          echo '{{"max_concurrency":'$conc',"completed":9,"total_output_tokens":9,"output_throughput":1,"total_token_throughput":2}}' >${{RESULT_FILENAME}}_conc${{conc}}_gpus_8_ctx_2_gen_6.json
        done"""
    shapes = [(worker(1, tp), worker(1, 4)) for tp in (1, 2, 4)]
    site.commit(
        {"a": disaggregated(*shapes)},
        {
            "runners/launch_gb300-lab.sh": launcher,
            "utils/process_result.py": PROCESSOR,
            "configs/runners.yaml": "labels: {gb300: [gb300-lab_0]}\nhardware: {gb300: {gpus-per-node: 4, available-cpu-dram-mib: 1000}}\n",
        },
    )
    site.cluster["pools"]["gb300"]["runner-names"] = ["gb300-lab_0", "gb300-lab_90", "gb300-lab_91"]
    earlier = lab.run(
        *site.user, "sbatch", "--parsable", "-J", "gb300-lab_0", "-p", "b300", "-o", "/dev/null", "--wrap", "sleep 1000"
    ).strip()
    site.start(launch={"preset": "inferencex-launcher"})
    warnings = site.cli("check").stdout
    assert "cannot reach them: `partition`" in warnings
    assert "lists `gb300-lab_0`" in warnings
    site.submit(evals="none")
    until(lambda: sum(bool(a["nodes"]) for p in site.points(1) for a in p["attempts"]) == 2)
    first, second, third = site.points(1)
    assert [a["runner_name"] for p in (first, second, third) for a in p["attempts"]] == ["gb300-lab_90", "gb300-lab_91"]
    assert {p["name"]: p["gpus_used"] for p in site.get("/v1/pools")["items"]}["gb300"] == 16
    site.post(f"/v1/points/{first['id']}/cancel")
    until(lambda: lab.job(str(first["attempts"][0]["slurm_job_id"]))["JobState"] == "CANCELLED")
    gate.touch()
    assert site.finish(1, "cancelled")[2]["attempts"][0]["runner_name"] in ("gb300-lab_90", "gb300-lab_91")
    assert [(r["conc"], r["prefill"]) for r in site.results(1)] == [(2, "2"), (4, "2")] * 2
    assert lab.job(earlier)["JobState"] == "RUNNING"


def test_a_fatal_line_in_the_log_of_a_launchers_job_ends_it(site, lab):
    site.pool["runner-names"] = ["lab_1"]
    site.start(
        {"a": recipe()},
        {
            "submits-jobs": True,
            "ready": {"stall": "1h"},
            "run": "sbatch --wait -J $RUNNER_NAME -p h200 -o $PWD/job-%j.out --wrap 'sweepd-sim serve --fail oom; sleep 1000'",
        },
    )
    assert site.finish(site.submit(), "failed")[0]["cause"] == "gpu-oom"
    until(lambda: not lab.jobs("running"))


def test_srtctl(site, lab):
    """srtctl is a stand-in, with the flags, reply and folders of the real one."""
    result = (
        '{"max_concurrency":2,"completed":9,"total_output_tokens":9,"output_throughput":1,"total_token_throughput":16}'
    )
    (site.folder / "job").write_text(
        f"#!/bin/sh\nmkdir -p $1/$SLURM_JOB_ID/logs/sa-bench\necho '{result}' >$1/$SLURM_JOB_ID/logs/sa-bench/results_concurrency_2_gpus_8.json\n"
    )
    site.command(
        "srtctl",
        f'[ "$1 $2 $4" = "apply --file --output" -a -f "$3" ] || exit 1\necho "{{\\"status\\": \\"submitted\\", \\"slurm_job_id\\": \\"$(sbatch --parsable -J $RUNNER_NAME -p gb300 -o /dev/null {site.folder}/job $5)\\"}}"',
    )
    prefill = {**worker(1, 4), "additional-settings": ["CONFIG_FILE=recipes/a.yaml"]}
    site.commit(
        {"a": disaggregated((prefill, worker(1, 4)))},
        {"benchmarks/multi_node/srt-slurm-recipes/a.yaml": "resources: {prefill_nodes: 1, decode_nodes: 1}\n"},
    )
    site.cluster["pools"]["gb300"]["runner-names"] = ["lab_1"]
    site.start(launch={"preset": "srtctl", "env": {"SRTCTL_POLL_SECONDS": 0.2}})
    site.finish(site.submit(evals="none", conc=[2]))
    assert site.results(1)[0]["tput_per_gpu"] == 2


def test_submodules_are_frozen_and_a_missing_one_refuses_the_request(site):
    library = site.folder / "library"
    run("git", "init", "-q", library)
    (library / "client.sh").write_text(RESULT)
    run("git", "-C", library, "add", ".")
    run("git", "-C", library, "commit", "-q", "-m", "client")
    site.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "utils/aiperf")
    site.start({"a": recipe()}, {"run": "bash utils/aiperf/client.sh"})
    site.finish(site.submit())
    site.git("update-index", "--cacheinfo", f"160000,{'1' * 40},utils/aiperf")
    site.git("commit", "-q", "-m", "a commit that nobody has")
    assert "submodule utils/aiperf" in site.post("/v1/sweeps", 422, keys=["a"])["detail"]


PYTHON_LAUNCHER = """import os, subprocess, sys
os.environ["INFERENCEX_RESULTS_PYTHON"]
assert os.path.exists("utils/srt-slurm/.git")
commit = subprocess.check_output(["git", "-C", "utils/srt-slurm", "rev-parse", "HEAD"], text=True)
subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", "utils/srt-slurm", "job-checkout"], check=True)
assert subprocess.check_output(["git", "-C", "job-checkout", "rev-parse", "HEAD"], text=True) == commit
open("power-producer-sha.txt", "w").write(commit)
sys.exit(subprocess.run(["bash", "job-checkout/client.sh"]).returncode)
"""


def test_the_python_launcher_finds_its_submodule_its_python_and_its_runner(site, lab):
    """The launcher is a stand-in that takes the first steps of the real one."""
    library = site.folder / "srt-slurm"
    run("git", "init", "-q", library)
    for text in ("exit 1", RESULT):
        (library / "client.sh").write_text(text)
        run("git", "-C", library, "add", ".")
        run("git", "-C", library, "commit", "-q", "-m", "client")
    site.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "utils/srt-slurm")
    processor = PROCESSOR.replace('raw["max_concurrency"]', "1").replace("PREFILL_GPUS", "POWER_PRODUCER_SHA")
    files = {
        "infx/launch/__main__.py": PYTHON_LAUNCHER,
        "infx/results/fixed_sequence.py": processor,
        "configs/runners.yaml": "labels: {h200: [h200-lab_0], 'cluster:h200-lab': [h200-lab_0]}\n",
    }
    site.commit({"a": recipe()}, files)
    site.pool["runner-names"] = ["h200-lab_90"]
    site.config["launches"] = [{"preset": "inferencex-launcher"}]
    site.write_config()
    assert "refuses the runner name `h200-lab_90`" in site.cli("check", code=2).stdout
    site.pool["runner-names"] = ["h200-lab_0"]
    site.start()
    assert "use a number that none has" not in site.cli("check").stdout
    site.finish(site.submit())
    assert site.results(1)[0]["prefill"] == run("git", "-C", library, "rev-parse", "HEAD").stdout.strip()


def test_srtctl_gets_a_whole_recipe_its_settings_and_the_workspace(site, lab):
    (site.folder / "srt-slurm").mkdir()
    (site.folder / "srt-slurm/srtslurm.yaml").touch()
    site.command(
        "srtctl",
        f'[ -f "$SRTSLURM_CONFIG" -a -d "$INFMAX_WORKSPACE/benchmarks" ] && cp "$3" {site.folder}/given.yaml; exit 1',
    )
    commit_recipes(site, disagg=disaggregated_recipe())
    site.cluster["pools"]["gb300"]["runner-names"] = ["lab_1"]
    site.start(launch={"preset": "srtctl"})
    assert "srtctl will find no srtslurm.yaml" in site.cli("check").stdout
    site.cluster["srt-slurm"] = "srt-slurm"
    site.write_config()
    site.cli("admin", "reload")
    site.finish(site.submit(evals="none"), "failed")
    given = yaml.safe_load((site.folder / "given.yaml").read_text())
    assert given["model"] == {"path": "hf:test/model", "container": "test/engine:1", "precision": "fp8"}
    assert given["benchmark"]["command"].endswith("multi_node/srt_fixed_sequence.sh")
    assert given["roles"]["decode"]["gpus"] == 8
    assert given["roles"]["decode"]["env"] == {"NCCL_IB_HCA": "mlx5_0,mlx5_1"}
