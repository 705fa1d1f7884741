"""Compiled recipes against what srtctl was recorded to start, and against InferenceX's own trees."""

import json
import re
import shutil

import pytest
import yaml
from harness import INFERENCEX, recipe

LAUNCHES = sorted((INFERENCEX.parent / "srt/launches").glob("*.json"))
RECIPES = "benchmarks/multi_node/srt-slurm-recipes/"

# What docs/srt-recipes.md lists under "Differences from srtctl": flags that sweepd adds to lease a port.
ADDED_FLAGS = {
    "etcd": ["--listen-peer-urls", "--initial-advertise-peer-urls", "--initial-cluster"],
    "nats": ["--port"],
    "frontend": ["--prometheus-port"],
}
ADDED_FLAGS_OF_WORKERS = ["--master-port"]


def use_whole_fleet(site, gpus_per_node):
    site.cluster.update({"backend": "slurm"})
    site.pool.update({"nodes": 64, "gpus-per-node": gpus_per_node, "exclusive": True})
    site.config["launches"] = [{"preset": "srt-recipe"}]
    site.write_config()


def render(site, inferencex, captured, *arguments):
    client = captured["processes"][-1]["argv"]
    concurrencies = [int(conc) for conc in client[5].split("x")] if captured["benchmark"] == "sa-bench" else [1]
    workers = {"num-worker": 1, "tp": 1, "ep": 1, "dp-attn": False}
    setting = "CONFIG_FILE=" + captured["recipe"].replace(RECIPES, "recipes/")
    row = {"conc-list": concurrencies, "prefill": {**workers, "additional-settings": [setting]}, "decode": workers}
    path = captured["recipe"].split(":")[0]
    entry = recipe(rows=[row], multinode=True, disagg=True, **{"kv-p2p-transfer": "nixl"})
    site.commit({"a": entry}, {path: (inferencex / "repo" / path).read_text()})
    use_whole_fleet(site, captured["gpus_per_node"])
    (job,) = json.loads(site.cli("render", "a", "--json", *arguments).stdout)
    return job


def without_added_flags(argv, role):
    argv = list(argv)
    for flag in ADDED_FLAGS.get(role, ADDED_FLAGS_OF_WORKERS):
        if flag in argv:
            del argv[argv.index(flag) : argv.index(flag) + 2]
    return argv


def agrees(ours, theirs):
    """A number that the recipe spells out is a leased port of ours."""
    ours = ours.replace("<scratch>", "/tmp").replace("/logs/nats.conf", "/tmp/nats.conf")
    ours = re.sub(r"<port:frontend:\w+>", "<port:frontend>", ours)
    parts = re.split(r"(<port:[^>]+>)", ours)
    pattern = "".join(
        f"({re.escape(part)}|[0-9]{{4,5}})" if part.startswith("<port:") else re.escape(part) for part in parts
    )
    return re.fullmatch(pattern, theirs) is not None


def as_theirs(ours, theirs):
    return theirs if theirs is not None and agrees(ours, theirs) else ours


def assert_same_process(ours, theirs):
    argv = without_added_flags(ours["argv"], ours["role"])
    assert [as_theirs(*pair) for pair in zip(argv, theirs["argv"] + [None] * len(argv))] == theirs["argv"]
    env = {name: as_theirs(value, theirs["env"].get(name)) for name, value in ours["env"].items()}
    env.pop("RESULT_FILENAME", None)
    assert env == theirs["env"]
    for key in ("role", "nodes", "gpus", "tasks", "before", "unset"):
        assert ours.get(key, []) == theirs.get(key, []), key
    assert ours["node"] == theirs["nodes"][0]


@pytest.mark.parametrize("file", LAUNCHES or [None], ids=lambda file: file and file.stem)
def test_a_launch_is_the_one_that_srtctl_starts(inferencex, site, file):
    captured = json.loads(file.read_text())
    job = render(site, inferencex, captured, "--evals", "none")
    assert job["recipe"] == captured["recipe"]
    assert f"--nodes={captured['nodes']}" in job["sbatch"]

    ours = {service["name"]: service for service in job["services"]} | {"client": job["steps"][0]}
    theirs = {process["id"]: process for process in captured["processes"]}
    assert sorted(ours) == sorted(theirs)
    for name, process in theirs.items():
        assert_same_process(ours[name], process)

    for path, content in captured["files"].items():
        if path.endswith(".yaml"):
            assert yaml.safe_load(job["files"][path]) == content
    public = [s for s in job["services"] if "ready" in s and s["node"] == captured["ready"]["node"]][-1]["ready"]
    assert public["path"] == captured["ready"]["path"]
    if captured["frontend"] != "vllm":
        assert public["workers"] == {role: n for role in ("prefill", "decode") if (n := captured["ready"][role])}


def test_nearly_all_of_augusts_recipes_compile(inferencex, site):
    shutil.copytree(inferencex / "repo", site.repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    site.commit()
    use_whole_fleet(site, 8)
    site.cluster["pools"]["gb"] = {**site.pool, "runners": ["*gb?00*"], "gpus-per-node": 4}
    site.config["launches"].append({"name": "other", "run": "true"})
    site.write_config()
    jobs = [job for job in json.loads(site.cli("render", "*", "--json", "--evals", "none").stdout) if job["recipe"]]
    named = {path for job in jobs if (site.repo / (path := job["recipe"].split(":")[0])).exists()}
    passed_on = {job["recipe"].split(":")[0] for job in jobs if job["launch"] == "other"} & named
    assert len(named) == 242
    assert len(passed_on) <= 0.05 * len(named)
    listed = "\n".join(line for line in site.cli("check", "--offline").stdout.splitlines() if "cannot compile" in line)
    assert all(path in listed for path in passed_on)


@pytest.mark.parametrize("tree", ["f4", "f5"])
def test_all_of_the_newest_recipes_compile_with_what_init_writes(inferencex, site, tree):
    shutil.copytree(inferencex / "newest" / tree, site.repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    site.commit()
    site.command("sinfo", "exit 1")
    site.cli("init", site.repo)
    assert "cannot compile" not in site.cli("check", "--offline").stdout
    jobs = json.loads(site.cli("render", "*", "--json").stdout)
    assert {job["launch"] for job in jobs} == {"srt-recipe"}
    assert {job["kind"] for job in jobs} == {"throughput", "eval"}
    assert not re.findall(r"@(?:fabric|dram)\S*", json.dumps(jobs))

    pool = yaml.safe_load(site.file.read_text())["clusters"]["gb300-nv"]["pools"]["gb300-nv"]
    assert (pool["partition"], pool["arch"], pool["gpus-per-node"]) == ("batch_1", "aarch64", 4)
    assert pool["fabric"]["rdma-devices"] == "mlx5_0,mlx5_1,mlx5_2,mlx5_3"
    assert pool["model-paths"]["Kimi-K3.1-Pro"] == "/scratch/models/Kimi-K3.1-Pro"
    assert f"{pool['caches']['HF_HUB_CACHE']}:/hf_hub_cache" in pool["mounts"]
