"""A sweep from request to results, on the local back end."""

import csv
import io
import json
import shutil
import subprocess

import pytest
from harness import BIN, ENVIRONMENT, RESULT, ROOT, gated, recipe, run, served, until


def test_a_sweep_gives_published_rows_logs_and_files(site):
    site.start({"a": recipe([1, 4], tp=2)}, served())
    points = site.finish(site.submit())
    rows = site.results(1)
    assert [(r["conc"], r["tp"], r["hw"], r["simulated"]) for r in rows] == [(1, 2, "h200", True), (4, 2, "h200", True)]
    attempt = points[1]["attempts"][0]
    assert 18000 <= attempt["port"] <= 18999
    assert "Successful requests: 8" in site.log_of(points[1])
    names = [f["name"] for f in site.get(f"/v1/attempts/{attempt['id']}/artifacts")["items"]]
    raw = json.loads(
        site.get(f"/v1/attempts/{attempt['id']}/artifacts/{next(n for n in names if n.startswith('results/'))}")
    )
    assert rows[1]["tput_per_gpu"] == pytest.approx(raw["total_token_throughput"] / 2)
    assert [r["conc"] for r in csv.DictReader(io.StringIO(site.results(1, "?format=csv")))] == ["1", "4"]
    assert site.sweep(1)["gpu_seconds"] > 0
    site.await_quiet()


def test_the_command_line(site):
    gate = site.folder / "gate"
    site.start(
        {"a": recipe([1]), "b": recipe([2])},
        {"run": f"echo first\n{gated(gate)}echo last\n[ $CONC = 1 ] || [ -e {gate}2 ] || exit 0\n{RESULT}"},
    )
    assert "2 points, 2 GPUs" in site.cli("submit", "*", "--dry-run").stdout
    assert json.loads(site.cli("submit", "a", "--json").stdout)["id"] == 1
    site.await_count(1, "running")
    with subprocess.Popen(
        [BIN / "sweepd", "logs", "-f", "--point", "1"],
        stdout=subprocess.PIPE,
        text=True,
        env={**ENVIRONMENT, "SWEEPD_URL": site.url, "SWEEPD_TOKEN": site.token},
    ) as follower:
        assert any("first" in line for line in follower.stdout)
        gate.touch()
        assert "last" in follower.stdout.read()
    assert follower.returncode == 0
    site.cli("status", "1", "--wait")
    assert "400.0" in site.cli("results", "1").stdout
    failed = site.cli("submit", "b", "--wait", code=1)
    assert "requests-failed" in failed.stdout
    assert "sweep 2" in failed.stderr
    (site.folder / "gate2").touch()
    site.cli("retry", "2", "--wait")
    assert site.cli("status").stdout.count("succeeded") == 2
    assert "already ended" in site.cli("cancel", "2", code=1).stderr
    assert "did you mean" in site.cli("submit", "aa", code=1).stderr
    site.cli("status", "--no-such-flag", code=2)


def test_a_request_that_can_never_run_is_refused_whole(site):
    site.pool["runners"] = ["h200"]
    site.start(
        {"fine": recipe(), "homeless": recipe(runner="b300"), "huge": recipe(tp=16), "odd": recipe(framework="trt")},
        {"match": {"framework": "vllm"}, "run": RESULT},
    )
    errors = "\n".join(site.post("/v1/sweeps", 422, keys=["*", "fien"])["errors"])
    for cause in ("fien", "no pool serves the runner `b300`", "needs 16 GPUs", "odd: no launch"):
        assert cause in errors
    assert site.get("/v1/sweeps")["items"] == []
    assert not (site.state / "revisions").exists()


def test_a_restart_adopts_running_jobs_and_collects_ended_ones(site):
    runs = site.folder / "runs"
    site.start({"a": recipe([1, 2])}, {"run": f"echo $CONC >>{runs}\n{gated(site.folder / 'gate$CONC')}{RESULT}"})
    site.await_count(site.submit(canary="none"), "running", 2)
    assert "already running" in site.cli("serve", code=2).stderr
    site.kill()
    (site.folder / "gate1").touch()
    until(lambda: list(site.folder.glob("work/attempts/*/outcome.json")))
    site.start()
    site.await_count(1, "succeeded")
    site.stop()
    site.start()
    (site.folder / "gate2").touch()
    assert [len(p["attempts"]) for p in site.finish(1)] == [1, 1]
    assert sorted(runs.read_text().split()) == ["1", "2"]


def test_cancelling_leaves_no_process_and_retry_runs_only_the_rest(site):
    gate = site.folder / "gate"
    site.start(
        {"a": recipe([1, 2])},
        served(
            before="setsid nohup sleep 1000 >/dev/null 2>&1 &", run=f"[ $CONC = 2 ] || {gated(gate)}sweepd-sim bench"
        ),
    )
    site.await_count(site.submit(), "succeeded")
    site.await_count(1, "running")
    assert site.post("/v1/sweeps/1/cancel")["state"] == "cancelled"
    site.await_quiet()
    gate.touch()
    site.post("/v1/sweeps/1/retry")
    assert [[a["state"] for a in p["attempts"]] for p in site.finish(1)] == [["cancelled", "succeeded"], ["succeeded"]]
    site.post("/v1/sweeps/1/retry", 409)


@pytest.mark.parametrize("git", [True, False])
def test_a_sweep_is_frozen_at_submission(site, git):
    site.commit({"a": recipe()}, {"total": "800", "tool": f"#!/bin/sh\nTOTAL=$(cat link)\necho 0 >total\n{RESULT}"})
    (site.repo / "link").symlink_to("total")
    (site.repo / "tool").chmod(0o755)
    site.commit()
    if not git:
        shutil.rmtree(site.repo / ".git")
    site.start(launch={"run": "./tool"})
    site.post("/v1/admin/pools/h200/pause")
    site.submit()
    (site.repo / "total").write_text("1")
    site.post("/v1/admin/pools/h200/resume")
    site.finish(1)
    assert site.results(1)[0]["tput_per_gpu"] == 800
    assert (site.repo / "total").read_text() == "1"


@pytest.mark.parametrize(
    "body",
    [
        None,
        "{",
        '{"completed":0}',
        '{"completed":9,"total_output_tokens":0}',
        '{"completed":5,"num_prompts":10,"total_output_tokens":9}',
    ],
)
def test_exit_zero_without_a_valid_result_is_a_failure(site, body):
    site.start({"a": recipe()}, {"run": f"echo '{body}' >$RESULT_FILENAME.json" if body else "true"})
    (point,) = site.finish(site.submit(), "failed")
    assert point["cause"] == "requests-failed"
    assert site.results(1) == []


def test_evals_are_judged_against_the_repositorys_thresholds(site):
    def long(prefix):
        return recipe(
            **{
                "model": prefix,
                "model-prefix": prefix,
                "scenarios": {
                    "fixed-seq-len": [{"isl": 8192, "osl": 1024, "search-space": [{"tp": 1, "conc-list": [16]}]}]
                },
            }
        )

    site.commit(
        {"easy": long("easy"), "hard": long("hard")},
        {"utils/evals/thresholds.yaml": "default: {gsm8k: 0.5}\nmodels: {hard: {gsm8k: 0.9}}\n"},
    )
    site.start(launch=served(eval="[ $EVAL_ONLY = true ] && sweepd-sim eval --score 0.7"))
    points = site.finish(site.submit(evals="only"), "failed")
    assert [(p["kind"], p["cause"]) for p in points] == [("eval", None), ("eval", "eval-failed")]
    assert [r["score"] for r in site.results(1, "?kind=eval")] == [0.7]


def test_order_is_priority_then_age_and_values_stay_text(site):
    order = site.folder / "order"
    site.pool["exclusive"] = True
    site.config["extra-fields"] = ["note"]
    hostile = "$(touch pwned); `x` \"q\" 'r'"
    site.start(
        {"a": recipe(rows=[{"tp": 1, "conc-list": [1], "note": hostile}])},
        {"run": f'echo "$GITHUB_RUN_ID $NOTE" >>{order}\n{RESULT}'},
    )
    site.post("/v1/admin/clusters/lab/pause")
    sweeps = [site.submit(priority=priority) for priority in (1, 1, 5, 1)]
    site.cli("admin", "priority", "4", "3")
    assert "paused" in site.cli("why", "2").stdout
    assert "place 4 of 4" in site.cli("why", "2").stdout
    site.post("/v1/admin/clusters/lab/resume")
    for sweep in sweeps:
        site.finish(sweep)
    assert order.read_text().splitlines() == [f"{sweep} {hostile}" for sweep in (3, 4, 1, 2)]


def test_local_jobs_get_gpus_of_their_own(site):
    gate = site.folder / "gate"
    site.start(
        {"a": recipe([1, 2, 3, 4, 5], tp=2)},
        {"run": f"echo $CUDA_VISIBLE_DEVICES >{site.folder}/gpus$CONC\n{gated(gate)}{RESULT}"},
    )
    site.await_count(site.submit(canary="none"), "running", 4)
    until(
        lambda: (
            sorted(",".join(f.read_text().strip() for f in site.folder.glob("gpus*")).split(",")) == list("01234567")
        )
    )
    assert "is full" in site.points(1)[4]["reason"]
    gate.touch()
    site.finish(1)


def test_comparing_marks_regressions(site):
    site.commit({"a": recipe([1, 2])}, {"total": "400"})
    site.start(launch={"run": f"[ $CONC = 1 ] || TOTAL=$(cat total)\n{RESULT}"})
    site.finish(site.submit())
    site.cli("publish", "1")
    site.commit(files={"total": "300"})
    site.finish(site.submit())
    compared = site.get("/v1/sweeps/2/compare")
    assert [(i["verdict"], i["measures"]["throughput_per_gpu"]["change"]) for i in compared["items"]] == [
        ("unchanged", 0),
        ("regressed", -0.25),
    ]
    assert "-25.0%" in site.cli("compare", "2", code=1).stdout
    site.cli("compare", "2", "--threshold", "0.3")
    assert site.get("/v1/sweeps/1/compare?with=2")["counts"]["improved"] == 1
    site.post("/v1/admin/pools/h200/pause")
    estimate = site.get(f"/v1/sweeps/{site.submit()}/estimate")
    assert estimate.pop("gpu_hours") > 0
    assert estimate == {"sweep_id": 3, "start_at": None, "finish_at": None, "points_without_history": 0}


@pytest.mark.parametrize("name", ["single-node", "aggregate-multi-node", "disaggregated"])
def test_rows_are_published_as_inferencex_publishes_them(site, inferencex, name):
    case = json.loads((inferencex / "results" / f"{name}.json").read_text())
    env, published = case["env"], case["published"]
    row = {"conc-list": [published["conc"]], "spec-decoding": env["SPEC_DECODING"]}
    fields = {
        "image": env["IMAGE"],
        "model": published["model"],
        "framework": env["FRAMEWORK"],
        "precision": env["PRECISION"],
        "model-prefix": env["MODEL_PREFIX"],
        "multinode": published["is_multinode"],
    }
    if published["is_multinode"]:
        for role in ("prefill", "decode"):
            shape = {
                key: int(env[f"{role.upper()}_{variable}"])
                for key, variable in (("num-worker", "NUM_WORKERS"), ("tp", "TP"), ("ep", "EP"))
            }
            row[role] = {**shape, "dp-attn": env[f"{role.upper()}_DP_ATTN"] == "true"}
        fields |= {
            "disagg": published["disagg"],
            **{key.replace("_", "-"): published[key] for key in ("router", "kv_p2p_transfer") if key in published},
        }
    else:
        row["tp"] = int(env["TP"])
    fields["scenarios"] = {"fixed-seq-len": [{"isl": int(env["ISL"]), "osl": int(env["OSL"]), "search-space": [row]}]}
    site.pool["nodes"] = 16
    site.commit({"a": recipe(runner=env["RUNNER_TYPE"], **fields)}, {"raw.json": json.dumps(case["raw"])})
    site.start(launch={"run": "cp raw.json $RESULT_FILENAME.json"})
    site.finish(site.submit(evals="none"))
    (ours,) = site.results(1)
    assert ours == {
        **{key: value for key, value in published.items() if not key.startswith("power")},
        "recipe_fingerprint": ours["recipe_fingerprint"],
    }


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on the PATH")
def test_a_real_engine(site, lab):
    model = site.folder / "tiny.gguf"
    run(ROOT / "tests/tools/tiny-gguf", model)
    service = {
        "name": "server",
        "command": f'exec llama-server --model {model} --alias "$MODEL" --host 127.0.0.1 --port "$PORT" --parallel 2 --threads 1',
        "ready": {"completion": True},
    }
    site.start({"tiny": recipe([1, 2])}, {"services": [service], "run": "sweepd-sim bench"})
    site.finish(site.submit())
    rows = site.results(1)
    assert [r["conc"] for r in rows] == [1, 2]
    assert all(r["output_tput_per_gpu"] > 0 and "simulated" not in r for r in rows)


def test_the_demo(tmp_path):
    printed = run("sweepd", "demo", "--exit", "--listen", "127.0.0.1:0", cwd=tmp_path).stdout
    assert "/#token=swd_" in printed
    assert printed.count("simulated\n") == 23
    assert "gpu-oom" in printed
