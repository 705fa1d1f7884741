"""A repository in InferenceX's newest layout, with recipes of our own, and the stand-ins that run them."""

import json
from pathlib import Path

import yaml

STAND_INS = Path(__file__).parent / "stand_ins"
ROOT = "inferencex-e2e/"
PROCESSOR = """import glob, json, os
name = os.environ["RESULT_FILENAME"]
for file in glob.glob(name + "*.json"):
    raw = json.load(open(file))
    row = {"conc": raw["max_concurrency"], "key": raw["key"], "processed": file.removeprefix(name), "power_valid": 0}
    row["tput_per_gpu"] = raw["total_token_throughput"]
    if os.environ.get("POWER_PRODUCER_SHA"):
        row["power_valid"] = int(json.load(open("LOGS/power/manifest.json"))["publication_valid"])
    json.dump(row, open("agg_" + file, "w"))
"""
NVIDIA_SMI = """for gpu in {0..7}; do
  [[ $1 == *power.draw ]] && echo "$gpu, GPU-$SLURMD_NODENAME-$gpu, 40$gpu.50" || echo "$gpu, GPU-$gpu, H200, 143771, 0"
done"""


def client_files():
    client = f"RESULT_DIR=${{LOGS:-/logs}} exec /usr/bin/python3 {STAND_INS}/client.py"
    files = {
        "benchmarks/single_node/srt_fixed_sequence.sh": f"{client} single",
        "benchmarks/multi_node/srt_fixed_sequence.sh": f"{client} multi",
        "benchmarks/srt_agentic.sh": f"{client} agentic",
        "benchmarks/single_node/srt_eval.sh": f'{client} eval "$1"',
        "benchmarks/multi_node/srt_eval.sh": f'{client} eval "$1"',
        "benchmarks/runtime_settings.sh": "export OPENAI_API_KEY=EMPTY VLLM_ENGINE_READY_TIMEOUT_S=1\n",
        "infx/results/fixed_sequence.py": PROCESSOR,
    }
    return {ROOT + name: text for name, text in files.items()}


def shared_blocks():
    blocks = {
        f"fixed-sequence-{size}": {
            "benchmark": {
                "type": "custom",
                "command": f"bash /infmax-workspace/benchmarks/{size}_node/srt_fixed_sequence.sh",
            }
        }
        for size in ("single", "multi")
    }
    blocks["telemetry-native"] = blocks["telemetry-dcgm"] = {"telemetry": {"enabled": True}}
    return {f"{ROOT}configs/srt-recipes/{name}.yaml": yaml.safe_dump(block) for name, block in blocks.items()}


def runners():
    def cluster(sku, gpus, **slurm):
        record = {"gpus-per-node": gpus, "available-cpu-dram-mib": 64000, "arch": "x86_64", "scheduler": "slurm"}
        return {**record, "slurm": {"partition": sku, "exclusive": False, **slurm}}

    fabric = {"srt-slurm": {"fabric": {"rdma-devices": ["mlx5_0", "mlx5_1"]}}}
    return {
        "labels": {f"cluster:{sku}-lab": [f"{sku}-lab_0"] for sku in ("b300", "gb300")},
        "clusters": {"b300-lab": cluster("b300", 8), "gb300-lab": cluster("gb300", 4, **fabric)},
    }


def entry(rows, framework, multinode, **block):
    return {
        "image": "test/engine:1",
        "model": "test/model",
        "model-prefix": "test",
        "precision": "fp8",
        "framework": framework,
        "runner": "cluster:gb300-lab" if multinode else "cluster:b300-lab",
        "multinode": multinode,
        **({"disagg": True, "kv-p2p-transfer": "nixl"} if multinode else {}),
        "srt-recipe-dir": "test",
        "scenarios": {"fixed-seq-len": [{"isl": 8192, "osl": 1024, **block, "search-space": rows}]},
    }


def single_node(concurrencies=(4,), **block):
    """A master entry, and its recipe with one variant for each concurrency."""
    row = {"gpus-per-worker": 2, "tp": 2, "conc-list": list(concurrencies), "srt-recipe": "single.yaml"}
    base = {
        "schema": 2,
        "resources": {"gpu_type": "b300", "gpus_per_node": 8},
        "engine": "sglang",
        "frontend": {"type": "sglang"},
        "roles": {"agg": {"nodes": 1, "args": {"tensor-parallel-size": 2, "port": 8000}}},
    }
    variants = {f"override_c{conc}": {"benchmark": {"env": {"CONC": str(conc)}}} for conc in concurrencies}
    return entry([row], "sglang", False, **block), {"base": base, **variants}


def disaggregated(engine="sglang", prefill=(2, 2), decode=(1, 8), **changes):
    """Two prefill workers on one node and a decode worker on two, behind Dynamo's front ends and nginx."""
    shapes = {"prefill": prefill, "decode": decode}
    row = {"conc-list": [4, 8], "srt-recipe": "disagg.yaml", "power": True}
    roles = {}
    for role, (workers, gpus) in shapes.items():
        row[role] = {"num-worker": workers, "gpus-per-worker": gpus, "tp": gpus, "ep": 1, "dp-attn": False}
        roles[role] = {
            "nodes": -(-workers * gpus // 4),
            "args": {"tensor-parallel-size": gpus},
            "env": {"NCCL_IB_HCA": "@fabric.rdma-devices"},
        }
    recipe = {
        "schema": 2,
        "resources": {"gpu_type": "b200", "gpus_per_node": 4},
        "engine": engine,
        "frontend": {"type": "dynamo"},
        "dynamo": {"install": False, "request_plane": "nats"},
        "roles": roles,
        **changes,
    }
    return entry([row], f"dynamo-{engine}", True), recipe


def commit_recipes(site, files=None, **pairs):
    """Each pair is a master entry and its recipe."""
    master = {f"test-{key}": entry for key, (entry, _) in pairs.items()}
    documents = {"configs/test-master.yaml": master, "configs/runners.yaml": runners()}
    for entry, recipe in pairs.values():
        folder, name = ("multi", "disagg") if entry["multinode"] else ("single", "single")
        documents[f"benchmarks/{folder}_node/srt-slurm-recipes/test/{name}.yaml"] = recipe
    texts = {name: yaml.safe_dump(value, sort_keys=False) for name, value in documents.items()} | (files or {})
    return site.commit(files={**client_files(), **shared_blocks(), **{ROOT + n: text for n, text in texts.items()}})


def install_stand_ins(site):
    engine = f"exec /usr/bin/python3 {STAND_INS}/engine.py"
    python = f'[[ $1 != -m || $2 == infx.* ]] || {engine} "${{@:2}}"\nexec /usr/bin/python3 "$@"'
    for name in ("python", "python3"):
        site.command(name, python)
    for name in ("vllm", "mooncake_master"):
        site.command(name, f'{engine} {name} "$@"')
    site.command("trtllm-llmapi-launch", 'exec "$@"')
    site.command("nvidia-smi", NVIDIA_SMI)
    site.command("pip", f'echo "$@" >>{site.folder}/pip-calls')
    (site.folder / "records").mkdir()
    (site.folder / "records").chmod(0o777)
    site.env["STAND_IN_RECORDS"] = str(site.folder / "records")


def install_pyxis(site):
    site.command("srun", f'exec {STAND_INS}/pyxis "$@"')
    site.command("enroot", 'echo "${@: -1}" >"${@: -2:1}"')


def records(site, module=""):
    """What the stand-ins were started with."""
    found = [json.loads(file.read_text()) for file in site.folder.glob("records/*.json")]
    return [record for record in found if record["module"].startswith(module)]


def start_from_init(site, launch=None, **pool):
    """Starts the daemon on what `sweepd init` wrote, with only its address and its pace changed."""
    site.cli("init", site.repo)
    written = yaml.safe_load(site.file.read_text())
    site.config = written | {key: site.config[key] for key in ("listen", "poll-interval", "policy")}
    site.config["launches"][0].update(launch or {})
    site.cluster = site.config["clusters"]["main"]
    for settings in site.cluster["pools"].values():
        settings.update(pool)
    site.start()
