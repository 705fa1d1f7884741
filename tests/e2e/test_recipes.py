"""`preset: srt-recipe` on the test Slurm, with real etcd, NATS, nginx and PMIx. Engines and clients are stand-ins."""

import csv
import json
import platform
import shutil
import socket
from pathlib import Path

import pytest
import yaml
from harness import run, until
from recipe_site import (
    ROOT,
    client_files,
    commit_recipes,
    disaggregated,
    install_pyxis,
    install_stand_ins,
    records,
    single_node,
    start_from_init,
)

CONFIGS = "benchmarks/multi_node/srt-slurm-recipes/configs"


@pytest.fixture(autouse=True)
def stand_ins(site, lab):
    if run("unshare", "--map-root-user", "--mount", "true", code=None).returncode != 0:
        pytest.skip("this machine allows no private mounts")
    install_stand_ins(site)


def artifact(site, point, name):
    path = f"/v1/attempts/{point['attempts'][-1]['id']}/artifacts/artifacts/{name}"
    until(lambda: site.get(f"/v1/attempts/{point['attempts'][-1]['id']}")["ended_at"], "the attempt's files")
    return site.get(path)


def assert_nothing_is_left(site, point):
    site.await_quiet()
    assert not Path("/tmp", point["attempts"][-1]["job_name"]).exists()


def test_init_check_and_submit_take_both_kinds_of_recipe_to_published_rows(site):
    install_pyxis(site)
    installing = {"source": {"pypi": "1.3.0"}, "request_plane": "nats"}
    commit_recipes(
        site,
        {f"{CONFIGS}/patch.sh": "cat /configs/patch.txt", f"{CONFIGS}/patch.txt": "patched\n"},
        single=single_node([64]),
        disagg=disaggregated(dynamo=installing, setup_script="patch.sh"),
    )
    start_from_init(site)
    assert "2 recipes: 0 errors, 0 warnings" in site.cli("check").stdout
    site.cli("submit", "test-*", "--wait")
    site.cli("publish", 1)

    single, disagg = site.points(1)[:2]
    assert [(row["conc"], row["processed"], row["key"], row["power_valid"]) for row in site.results(1)] == [
        (64, ".json", "EMPTY", 1),
        (4, "_sa-bench_isl_8192_osl_1024_conc4_gpus_12_ctx_4_gen_8.json", "EMPTY", 1),
        (8, "_sa-bench_isl_8192_osl_1024_conc8_gpus_12_ctx_4_gen_8.json", "EMPTY", 1),
    ]
    assert [row["score"] for row in site.results(1, "?kind=eval")] == [0.95]
    assert site.sweep(1)["published_at"]
    assert disagg["attempts"][-1]["nodes"] == ["gb300-1", "gb300-2", "gb300-3"]

    workers = [record["env"] for record in records(site, "dynamo.sglang")]
    assert sorted((env["SLURMD_NODENAME"], env["CUDA_VISIBLE_DEVICES"]) for env in workers) == [
        ("gb300-1", "0,1"),
        ("gb300-1", "2,3"),
        ("gb300-2", "0,1,2,3"),
        ("gb300-3", "0,1,2,3"),
    ]
    assert {(env["NCCL_IB_HCA"], env["STAND_IN_IMAGE"]) for env in workers} == {
        ("mlx5_0,mlx5_1", "docker://test/engine:1")
    }
    assert all(int(env["VLLM_ENGINE_READY_TIMEOUT_S"]) > 3600 for env in workers)
    # Once in the container of each worker and of each of the two front ends.
    assert site.log_of(disagg).count("] patched\n") == 6
    assert (site.folder / "pip-calls").read_text().count("ai-dynamo==1.3.0") == 6
    assert len(list(site.folder.glob("work/images/*.sqsh"))) == 2

    samples = list(csv.DictReader(artifact(site, disagg, "LOGS/power/samples.csv").splitlines()))
    assert {(row["hostname"], row["gpu_index"], row["power_w"]) for row in samples} == {
        (f"gb300-{node}", str(gpu), f"40{gpu}.5") for node in (1, 2, 3) for gpu in range(4)
    }
    command = site.get(f"/v1/attempts/{single['attempts'][-1]['id']}")["command"]
    assert command["recipe"] == "benchmarks/single_node/srt-slurm-recipes/test/single.yaml:override_c64"
    assert_nothing_is_left(site, disagg)


def test_two_points_share_a_node_beside_strangers_on_their_ports(site):
    gate = site.folder / "gate"
    commit_recipes(site, single=single_node([4, 8]))
    strangers = [socket.create_server(("127.0.0.1", port)) for port in range(17000, 17008, 2)]
    start_from_init(site, {"env": {"STAND_IN_GATE": str(gate)}}, ports="17000-17013")
    site.submit(canary="none", evals="none")
    until(lambda: [p["attempts"] and p["attempts"][-1]["phase"] for p in site.points(1)] == ["weights"] * 2)
    gate.touch()
    assert [len(point["attempts"]) for point in site.finish(1)] == [1, 1]

    started = records(site)
    assert sorted(record["env"]["CUDA_VISIBLE_DEVICES"] for record in started) == ["0,1", "2,3"]
    ports = [int(word) for record in started for word in record["arguments"] if word.startswith(("170", "8000"))]
    assert len(set(ports)) == 4
    assert not set(ports) & {8000, *(stranger.getsockname()[1] for stranger in strangers)}


@pytest.mark.parametrize(
    ("engine", "frontend"), [("vllm", "dynamo"), ("trtllm", "dynamo"), ("sglang", "sglang-router")]
)
def test_engines_and_front_ends_without_a_container(site, engine, frontend):
    model = site.folder / "nvme/weights"
    model.mkdir(parents=True)
    (model / "config.json").touch()
    services = [{"name": "store", "type": "mooncake-master"}] if engine == "vllm" else []
    commit_recipes(site, disagg=disaggregated(engine, frontend={"type": frontend}, services=services))
    start_from_init(site, **{"model-paths": {"model": str(model)}})
    (point,) = site.finish(site.submit(evals="none"))
    assert [row["conc"] for row in site.results(1)] == [4, 8]
    if engine == "trtllm":
        tasks = [(r["env"]["PMIX_RANK"], r["env"]["SLURMD_NODENAME"]) for r in records(site, "dynamo.trtllm")]
        assert len(tasks) == 12
        assert {("3", "gb300-2"), ("4", "gb300-3"), ("7", "gb300-3")} < set(tasks)
    assert_nothing_is_left(site, point)


@pytest.mark.parametrize(
    ("engine", "fault", "worker", "node"),
    [("sglang", "prefill:oom", "prefill0.0", "gb300-1"), ("trtllm", "decode6:oom", "decode0", "gb300-3")],
)
def test_a_failure_names_the_worker_its_node_the_cause_and_the_line(site, engine, fault, worker, node):
    commit_recipes(site, disagg=disaggregated(engine, prefill=(1, 4)))
    start_from_init(site, {"env": {"STAND_IN_FAULT": fault, "STAND_IN_GATE": "/nowhere"}})
    (point,) = site.finish(site.submit(evals="none"), "failed")
    attempt = point["attempts"][-1]
    assert (attempt["cause"], attempt["node"]) == ("gpu-oom", node)
    assert attempt["message"].startswith(f"{worker} ")
    assert attempt["line"].startswith("torch.OutOfMemoryError")
    assert_nothing_is_left(site, point)


def test_a_worker_that_never_joins_is_named_with_the_count(site):
    commit_recipes(site, disagg=disaggregated(prefill=(1, 4), decode=(1, 4)))
    start_from_init(site, {"env": {"STAND_IN_FAULT": "decode:hang"}, "ready": {"stall": "6s"}})
    attempt = site.finish(site.submit(evals="none"), "failed")[0]["attempts"][-1]
    assert (attempt["cause"], attempt["node"]) == ("ready-timeout", "gb300-2")
    assert attempt["message"].startswith("decode0.0 made no progress")
    assert "0 of 1 decode instances have joined" in attempt["message"]


def test_what_a_job_would_lack_is_found_before_its_engines_start(site, lab):
    site.command("nvidia-smi", '[[ $1 == *power.draw ]] && echo "0, GPU-0, [N/A]"; true')
    commit_recipes(site, single=single_node(**{"require-power": True}), disagg=disaggregated(setup_script="fix.sh"))
    start_from_init(site)
    assert "1 recipes need the setup script fix.sh" in site.cli("check").stdout
    powerless, scriptless = site.finish(site.submit(evals="none"), "failed")
    assert "requires power, and GPU 0 reports no power" in powerless["reason"]
    assert "needs the setup script fix.sh" in scriptless["reason"]
    assert [job["partition"] for job in lab.jobs()] == ["b300"]
    assert not records(site)

    checkout = site.folder / "srt-slurm/configs"
    checkout.mkdir(parents=True)
    (checkout / "fix.sh").write_text("echo from the checkout")
    site.stop()
    site.cluster["srt-slurm"] = "srt-slurm"
    site.start()
    assert "from the checkout" in site.log_of(site.finish(site.submit("test-disagg", evals="none"))[0])


def test_an_edit_to_one_variant_leaves_the_other_reusable(site):
    entry, recipe = single_node([4, 8])
    commit_recipes(site, single=(entry, recipe))
    start_from_init(site)
    site.finish(site.submit(pr=1, evals="none"))
    recipe["override_c8"]["roles"] = {"agg": {"args": {"max-running-requests": 8}}}
    commit_recipes(site, single=(entry, recipe))
    points = site.finish(site.submit(pr=1, evals="none"))
    assert [(point["conc"], point["state"]) for point in points] == [(4, "reused"), (8, "succeeded")]


def test_a_recipe_that_cannot_be_compiled_goes_to_the_next_launch(site):
    commit_recipes(site, single=single_node(), disagg=disaggregated(profiling={"type": "nsys"}))
    start_from_init(site)
    assert "cannot compile profiling.type: nsys" in site.cli("check").stdout
    assert "profiling" in site.post("/v1/sweeps", 422, keys=["test-disagg"])["detail"]
    site.config["launches"].append({"name": "other", "run": "true"})
    site.write_config()
    jobs = json.loads(site.cli("render", "test-*", "--json", "--evals", "none").stdout)
    assert [job["launch"] for job in jobs] == ["srt-recipe", "other"]


def test_a_fabric_or_checkout_that_differs_is_never_passed_over(site):
    commit_recipes(site, disagg=disaggregated(prefill=(1, 4), decode=(1, 4), sbatch_directives={"mem": "0"}))
    start_from_init(site, **{"sbatch-args": ["--mem-per-gpu=1M"]})
    site.finish(site.submit(pr=1, evals="none"))
    site.cluster["srt-slurm"] = "another-checkout"
    site.write_config()
    site.cli("admin", "reload")
    assert site.finish(site.submit(pr=1, evals="none"))[0]["state"] == "succeeded"

    runners = site.repo / ROOT / "configs/runners.yaml"
    site.commit(files={f"{ROOT}configs/runners.yaml": runners.read_text().replace("mlx5_1", "mlx5_9")})
    assert "runs it with `mlx5_0,mlx5_1`" in site.post("/v1/sweeps", keys=["*"], dry_run=True)["warnings"][0]


def test_unstaged_weights_and_an_eval_that_reports_its_failure_fail_their_points(site):
    entry, recipe = disaggregated()
    recipe["roles"]["decode"]["args"]["speculative-draft-model-path"] = "/model/draft"
    script = "benchmarks/single_node/srt_eval.sh"
    failing = {script: f'(\n{client_files()[ROOT + script]}\n)\necho 3 >"$2"'}
    commit_recipes(site, failing, single=single_node([64]), disagg=(entry, recipe))
    start_from_init(site)
    reply = site.post("/v1/sweeps", 201, keys=["*"])
    assert "its recipe reads /model" in reply["warnings"][0]
    measured, unstaged, evaluated = site.finish(reply["id"], "failed")
    assert (measured["state"], unstaged["cause"]) == ("succeeded", "model-missing")
    assert "exited with code 3" in evaluated["reason"]
    assert not records(site, "dynamo")


def scale_to_the_lab(root):
    """One decode and one prefill worker of two nodes each, and no more CPUs than a node has."""
    master, runners = root / "configs/nvidia-master.yaml", root / "configs/runners.yaml"
    master.write_text(
        master.read_text().replace("gpus-per-worker: 16, tp: 16, ep: 16", "gpus-per-worker: 8, tp: 8, ep: 8")
    )
    (recipe,) = root.glob("benchmarks/multi_node/**/disagg-dep16.yaml")
    text = recipe.read_text().replace("nodes: 4", "nodes: 2").replace("size: 16", "size: 8").replace('"144"', '"16"')
    text = text.replace("enable_multiple_frontends: false", "enable_multiple_frontends: true")
    recipe.write_text(text.replace("install: true", "install: false"))
    clusters = yaml.safe_load(runners.read_text())
    for name, partition in (("mi355x-amds", "b300"), ("gb300-nv", "gb300")):
        slurm = clusters["clusters"][name]["slurm"]
        fabric = {"fabric": slurm["srt-slurm"]["fabric"]}
        clusters["clusters"][name]["slurm"] = {"partition": partition, "srt-slurm": fabric}
        clusters["clusters"][name]["arch"] = platform.machine()
    runners.write_text(yaml.safe_dump(clusters))


def test_inferencex_own_newest_recipes(site, inferencex):
    shutil.copytree(inferencex / "newest/f5", site.repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    scale_to_the_lab(site.repo / ROOT)
    curve = {f"{ROOT}infx/golden_al_distribution/kimik3.1_dspark.yaml": "kimi: {thinking_on: {4: 3.5}}"}
    site.commit(files=client_files() | curve)
    site.cli("init", site.repo)
    site.config = yaml.safe_load(site.file.read_text()) | {"listen": "127.0.0.1:0", "poll-interval": "200ms"}
    site.config["clusters"]["main"]["pools"]["b300"]["runners"] = ["mi355x"]
    site.start()
    assert " 0 errors" in site.cli("check").stdout
    keys = ["dsr1-fp4-mi355x-sglang-mtp", "kimik3.1-*-dep16-disagg"]
    site.cli("submit", *keys, "--conc", "4,352", "--evals", "none", "--wait")
    site.cli("publish", 1)
    rows = site.results(1)
    assert [(row["conc"], row.get("synthetic_acceptance_length")) for row in rows] == [(4, None), (352, 3.5)]
    workers = [record["arguments"] for record in records(site, "dynamo.vllm")]
    speculation = [json.loads(words[words.index("--speculative-config") + 1]) for words in workers]
    assert [config["synthetic_acceptance_length"] for config in speculation] == [3.5] * 4


def test_an_override_changes_a_recipes_flags_variables_and_concurrency(site):
    entry, recipe = single_node((4, 16))
    recipe["base"]["roles"]["agg"]["env"] = {"MODE": "committed"}
    recipe["override_c16"]["roles"] = {"agg": {"args": {"max_running_requests": 16, "extra": '{"a": 1, "b": 2}'}}}
    commit_recipes(site, single=(entry, recipe))
    start_from_init(site)
    override = {
        "conc": [9],
        "image": "test/engine:2",
        "env": {"MODE": "tried"},
        "args": {"enable-metrics": "true", "extra.b": "3"},
    }
    points = site.finish(site.submit(evals="none", override=override, vary={"args.max-running-requests": [32, 64]}))
    assert [(r["conc"], r["settings"]["args.max-running-requests"]) for r in site.results(1)] == [(9, 32), (9, 64)]
    command = site.get(f"/v1/attempts/{points[1]['attempts'][0]['id']}")["command"]
    (worker,) = command["services"]
    assert " ".join(worker["argv"]).count("--max-running-requests") == 1
    assert "--max-running-requests 64" in " ".join(worker["argv"])
    assert ("--enable-metrics" in worker["argv"], worker["env"]["MODE"]) == (True, "tried")
    assert command["env"]["IMAGE"] == "test/engine:2"
    assert json.loads(worker["argv"][worker["argv"].index("--extra") + 1]) == {"a": 1, "b": 3}
    refused = site.post("/v1/sweeps", 400, keys=["*"], override={"args": {"tensor-parallel-size": 4}})
    assert "change it in the master config" in refused["detail"]
