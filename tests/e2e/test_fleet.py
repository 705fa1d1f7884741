"""Several nodes, containers, ssh, and launchers that submit their own jobs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BIN, ENVIRONMENT, RESULT, gated, recipe, run, served, until

READY = {"path": "/health", "stall": "30s"}


def worker(count, tp):
    return {"num-worker": count, "tp": tp, "ep": 1, "dp-attn": False}


def cluster_recipe(rows, **fields):
    return recipe(runner="gb300", rows=rows, multinode=True, framework="dynamo-sglang", **fields)


def disaggregated(*shapes):
    return cluster_recipe(
        [{"conc-list": [2, 4], "prefill": p, "decode": d} for p, d in shapes],
        **{"disagg": True, "kv-p2p-transfer": "nixl"},
    )


def dynamo(site, flags=""):
    command = f"""
        echo $SLURM_JOB_ID $ROLE $WORKER_INDEX $NODE_RANK/$NNODES $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES $LEADER_ADDR:$LEADER_DIST >>{site.folder}/workers
        [ $NODE_RANK = 0 ] || exec sleep 1000
        exec sweepd-sim serve --join $FRONTEND_ENDPOINTS --load 0.3 {flags}"""
    services = [{"name": "frontend", "command": "exec sweepd-sim serve --frontend", "ready": READY}]
    services += [
        {"name": role, "role": role, "command": command, "ports": ["dist"], "ready": READY}
        for role in ("prefill", "decode", "worker")
    ]
    return {
        "services": services,
        "run": f"curl -s 127.0.0.1:$PORT/health >>{site.folder}/joined; echo $PREFILL_ENDPOINTS $DECODE_ENDPOINTS >>{site.folder}/endpoints; sweepd-sim bench",
    }


def workers_of(site, point):
    job = str(point["attempts"][0]["slurm_job_id"])
    return sorted(
        line.split()[1:] for line in (site.folder / "workers").read_text().splitlines() if line.split()[0] == job
    )


def test_a_prefill_and_decode_ladder_and_an_aggregate_on_two_nodes(site, lab):
    aggregate = cluster_recipe([{"conc-list": [1], "num-nodes": 2, "worker": worker(1, 8)}], disagg=False)
    site.start(
        {"ladder": disaggregated((worker(2, 2), worker(1, 8)), (worker(1, 4), worker(1, 4))), "aggregate": aggregate},
        dynamo(site),
    )
    wide, narrow, whole = site.finish(site.submit(evals="none"))
    assert [len(p["attempts"][0]["nodes"]) for p in (wide, narrow, whole)] == [3, 2, 2]
    leader, follower, first, second = workers_of(site, wide)
    assert (first[:3], first[4], second[4]) == (["prefill", "0", "0/1"], "0,1", "2,3")
    assert first[3] == second[3] != leader[3] != follower[3]
    assert (leader[2], follower[2], follower[4], follower[5]) == ("0/2", "1/2", "0,1,2,3", leader[5])
    assert [w[:3] for w in workers_of(site, whole)] == [["worker", "0", "0/2"], ["worker", "0", "1/2"]]
    assert sorted(len(json.loads(line)["instances"]) for line in (site.folder / "joined").read_text().splitlines()) == [
        1,
        2,
        2,
        3,
        3,
    ]
    assert max(len(line.split()) for line in (site.folder / "endpoints").read_text().splitlines()) == 3
    assert [(r["conc"], r["num_prefill_gpu"], r["num_decode_gpu"]) for r in site.results(1)] == [
        (2, 4, 8),
        (4, 4, 8),
        (2, 4, 4),
        (4, 4, 4),
        (1, 8, 0),
    ]
    site.await_quiet()


def test_one_dead_worker_fails_the_attempt_with_its_cause_and_node(site, lab):
    launch = dynamo(site, "$([ $ROLE = prefill ] || echo --load 3 --fail oom)")
    launch["services"].insert(
        0, {"name": "etcd", "node": "infra", "command": f"echo $SLURMD_NODENAME >{site.folder}/infra; exec sleep 1000"}
    )
    launch["services"][1]["after"] = ["etcd"]
    launch["services"][2]["after"] = ["frontend"]
    site.start({"a": disaggregated((worker(1, 4), worker(1, 4)))}, launch)
    (point,) = site.finish(site.submit(evals="none"), "failed")
    (attempt,) = point["attempts"]
    decode, prefill = workers_of(site, point)
    assert (attempt["cause"], attempt["node"]) == ("gpu-oom", decode[3])
    assert sorted(attempt["nodes"]) == sorted([decode[3], prefill[3], (site.folder / "infra").read_text().strip()])
    site.await_quiet()


def test_a_router_without_a_probe_is_the_clients_server(site):
    site.pool["nodes"] = 2
    router = {"name": "router", "after": ["prefill", "decode"], "command": "exec sleep 1000"}
    services = [
        {"name": role, "role": role, "command": "exec sweepd-sim serve", "ready": READY}
        for role in ("prefill", "decode")
    ]
    site.start(
        {"a": disaggregated((worker(1, 1), worker(1, 1)))},
        {"services": [*services, router], "run": f"[ $PORT = $ROUTER_PORT ] || exit 127\n{RESULT}"},
    )
    site.finish(site.submit(evals="none"))


def test_a_service_starts_again_when_one_that_it_was_told_of_moves(site):
    told, lost = site.folder / "told", site.folder / "lost"
    clash = f"[ -e {lost} ] || {{ {gated(told)} touch {lost}; echo '[Errno 98] Address already in use'; exit 1; }}"
    services = [
        {"name": "engine", "command": f"{clash}\nexec sweepd-sim serve", "ready": READY},
        {"name": "proxy", "command": f"echo $ENGINE_PORT >{told}; exec sweepd-sim serve", "ready": READY},
    ]
    site.start(
        {"a": recipe()}, {"services": services, "run": f"[ $ENGINE_PORT = $(cat {told}) ] || exit 127\n{RESULT}"}
    )
    site.finish(site.submit())


def test_small_jobs_do_not_starve_a_large_one(site, lab):
    site.cluster["pools"]["gb300"]["exclusive"] = False
    site.start(
        {"small": recipe(range(1, 41), tp=4, runner="gb300"), "large": disaggregated((worker(1, 8), worker(1, 8)))}
    )
    site.await_count(site.submit("small", canary="none"), "succeeded")
    site.finish(site.submit("large", evals="none", conc=[2]))
    assert site.sweep(1)["counts"]["succeeded"] < 40


def everything_kept(site):
    return b"".join(
        f.read_bytes()
        for folder in (site.state, site.folder / "work/attempts")
        for f in folder.rglob("*")
        if f.is_file() and "workspace" not in f.parts
    )


def test_a_secret_reaches_the_job_and_nothing_else(site, lab):
    secret, gate = "hf_0123456789abcdefXYZ", site.folder / "gate"
    (site.folder / "hf.token").write_text(f"{secret}\r\n")
    site.cluster["secrets"] = {"HF_TOKEN": "hf.token"}
    site.env["SWEEPD_TOKEN"] = "the daemon's own"
    site.start(
        {"a": recipe()},
        served(
            run=f'echo "token $HF_TOKEN ${{#HF_TOKEN}} [$SWEEPD_TOKEN]" | tee results/env.log\n{gated(gate)}sweepd-sim bench'
        ),
    )
    site.await_count(site.submit(), "running")
    assert secret not in run("ps", "-eo", "args").stdout + lab.run("scontrol", "show", "job")
    gate.touch()
    (point,) = site.finish(1)
    assert f" {len(secret)} []" in site.log_of(point)
    until(lambda: not list(site.folder.glob("work/attempts/*")))
    assert secret.encode() not in everything_kept(site)
    assert secret not in json.dumps(site.get("/v1/attempts/1")) + site.cli("render", "a").stdout + site.log()


def test_pyxis_imports_an_image_once_while_its_points_wait_without_gpus(site, lab):
    """pyxis and enroot are stand-ins here, which record their arguments."""
    calls, gate, model = site.folder / "calls", site.folder / "gate", site.folder / "nvme/model"
    model.mkdir(parents=True)
    site.command("enroot", f'echo enroot "$@" >>{calls}; {gated(gate)}echo image >"${{@: -2:1}}"')
    site.command(
        "srun",
        f"""echo srun "$@" >>{calls}
        for a; do [[ $a != --container-mounts=* ]] || {{ workspace=${{a#*=}}; ln -sfn "${{workspace%%:*}}" {site.folder}/mount-$SLURM_JOB_ID; }}; done
        exec {BIN}/sweepd-agent worker < <(sed -u "s|/ix|{site.folder}/mount-$SLURM_JOB_ID|g")""",
    )
    site.pool.update(
        {
            "container": "pyxis",
            "arch": "x86_64",
            "mounts": ["/usr:/data:ro"],
            "caches": {"HF_HUB_CACHE": "cache"},
            "models": ["absent", "nvme"],
        }
    )
    image = "nvcr.io#nvidia/sglang:25.1@sha256:" + "a" * 64
    site.start(
        {"a": recipe([1, 2], image=image), "b": recipe(tp=2, image=image)},
        {"workspace": "/ix", "run": f"[ $MODEL_PATH = {model} -a -d $HF_HUB_CACHE ] || exit 1\n{RESULT}"},
    )
    site.submit(canary="none")
    until(lambda: all("import of the image" in (p["reason"] or "") for p in site.points(1)) and calls.exists())
    assert lab.jobs() == []
    assert not list(site.folder.glob("work/images/*.sqsh"))
    gate.touch()
    site.finish(1)
    site.finish(site.submit("b"))
    (file,) = site.folder.glob("work/images/*.sqsh")
    imported, *started = calls.read_text().splitlines()
    assert (
        imported == f"enroot import --arch x86_64 --output {file}.part docker://nvcr.io#nvidia/sglang:sha256:{'a' * 64}"
    )
    assert len(started) == 4
    assert all(
        f"--container-image={file} " in line and "/workspace:/ix," in line and ",/usr:/data:ro," in line
        for line in started
    )


@pytest.mark.skipif(not shutil.which("apptainer"), reason="apptainer is not on the PATH")
def test_a_real_apptainer(site):
    root = site.folder / "rootfs"
    for program in (shutil.which("bash"), BIN / "sweepd-sim"):
        (root / "bin").mkdir(parents=True, exist_ok=True)
        shutil.copy(program, root / "bin")
        for library in (word for word in run("ldd", program, code=None).stdout.split() if word.startswith("/")):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    (root / "bin/sh").symlink_to("bash")
    image = site.folder / "engine.sif"
    site.env |= {"APPTAINER_CACHEDIR": str(site.folder / "cache"), "APPTAINER_NO_PRIVS": "1"}
    run("apptainer", "build", image, root, env=site.env)
    if run("apptainer", "exec", image, "bash", "-c", "true", code=None, env=site.env).returncode != 0:
        pytest.skip("this machine does not let apptainer start a container")
    site.pool["container"] = "apptainer"
    site.start(
        {"a": recipe(image=str(image))},
        served(run="[[ $PWD == /workspace && -d configs && ! -e /usr/bin/git ]] && sweepd-sim bench"),
    )
    site.finish(site.submit())
    site.await_quiet()


def test_cold_loads_are_capped(site):
    gate = site.folder / "gate"
    site.cluster["max-loading"] = 2
    site.start({"a": recipe(range(1, 6))}, served(before=gated(gate)))
    site.await_count(site.submit(canary="none"), "starting", 2)
    assert site.sweep(1)["counts"]["queued"] == 3
    gate.touch()
    site.finish(1)


@contextlib.contextmanager
def frozen_with_descendants(root):
    """Stops each parent before it lists the children. sshd's commands may end at any moment."""
    frozen, pending = [], [root]
    try:
        while pending:
            pid = pending.pop()
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                os.kill(pid, signal.SIGSTOP)
                frozen.append(pid)
                pending += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        yield
    finally:
        for pid in frozen:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def test_two_clusters_over_ssh_and_one_of_them_hanging(site, make_lab, sshd):
    servers = {}
    site.config["clusters"] = {}
    for name in ("east", "west"):
        access, *servers[name] = sshd(make_lab().env)
        pool = {"runners": ["b300"], "partition": "b300", "gpu-check": False}
        site.config["clusters"][name] = {
            "backend": "slurm",
            **access,
            "work-dir": str(site.folder / "work" / name),
            "pools": {"b300": pool},
        }
    site.start(
        {
            "a": recipe([1, 2], runner="b300"),
            "b": recipe([1, 2], tp=2, runner="b300"),
            "c": recipe(tp=4, runner="b300"),
        },
        served(run=f"echo on $SLURM_CONF; {gated(site.folder / 'gate$TP')}sweepd-sim bench"),
    )
    assert "0 errors" in site.cli("check").stdout
    until(lambda: all(pool["last_good_poll_at"] for pool in site.get("/v1/pools")["items"]))
    site.await_count(site.submit("a", "b"), "running", 2)
    until(lambda: "on /tmp/lab" in site.log_of(site.points(1)[1]))
    with frozen_with_descendants(servers["east"][0].pid):
        for tp in (1, 2, 4):
            (site.folder / f"gate{tp}").touch()
        site.await_count(1, "succeeded", 2)
        assert site.finish(site.submit("c"))[0]["attempts"][0]["cluster"] == "west"
    points = site.finish(1)
    assert [[a["cluster"] for a in p["attempts"]] for p in points] == [["east"], ["east"], ["west"], ["west"]]
    until(lambda: not list(site.folder.glob("work/*/attempts/*")))
    assert "Successful requests" in site.log_of(points[0])
    assert len(list(site.folder.glob("work/west/revisions/*"))) == 1
    assert servers["west"][1].read_text().count("Accepted publickey") <= 3


def test_the_agent_for_arm_runs_under_qemu(site):
    agent = BIN / "sweepd-agent-aarch64"
    if not agent.exists() or not shutil.which("qemu-aarch64"):
        pytest.skip("there is no agent for aarch64, or no qemu-user")
    order = {
        "kind": 1,
        "name": "server",
        "command": "exec sweepd-sim serve",
        "directory": str(site.folder),
        "portRange": {"first": 19500, "last": 19599},
        "ready": {"wanted": True, "path": "/health", "completionModel": "sim", "stallMs": 9000},
    }
    with subprocess.Popen(
        ["qemu-aarch64", agent, "worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT
    ) as process:
        print(json.dumps(order), file=process.stdin, flush=True)
        assert any(json.loads(line)["server"]["ready"] for line in process.stdout)
        process.stdin.close()
        assert process.wait() == 0
