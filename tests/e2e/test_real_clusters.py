"""What real clusters, pyxis and engines do, and a friendly test cluster would hide."""

import json
import os
import resource

import pytest
import yaml
from harness import RESULT, recipe, run, served, until
from recipe_site import install_pyxis
from test_fleet import disaggregated, worker
from test_presets import PROCESSOR, SCRIPT

PYXIS = "slurmstepd-h200-1: error: pyxis: "
AFTER_PYXIS = [
    "slurmstepd-h200-1: error: spank: required plugin spank_pyxis.so: task_init() failed with rc=-1",
    "slurmstepd-h200-1: error: Failed to invoke spank plugin stack",
    "srun: error: h200-1: task 0: Exited with exit code 1",
]
LISTENERS = """import os, select, socket, sys
listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(40)]
open("listening", "w")
select.select(listeners, [], [])
open(sys.argv[1], "w")
"""


def quarantined(site):
    return site.get("/v1/admin/quarantine")["items"]


def use_pyxis(site, **pool):
    install_pyxis(site)
    if run(*site.user, "unshare", "--map-root-user", "--mount", "true", code=None).returncode != 0:
        pytest.skip("this machine allows no private mounts")
    site.pool.update({"container": "pyxis", **pool})


@pytest.mark.parametrize("port", ["$PORT", "$((PORT + 700))"])
def test_a_scripts_other_listeners_are_never_dialled(site, port):
    dialled = site.folder / "dialled"
    script = f"""/usr/bin/python3 listeners.py {dialled} &
        until [ -e listening ]; do sleep 0.05; done
        export PORT={port}
        sweepd-sim serve --load 1 >server.log 2>&1 & server=$!
        until [ -e {site.folder}/seen ]; do sleep 0.05; done
        sweepd-sim bench; kill $server; wait $server; sleep 1"""
    site.commit({"a": recipe()}, {"listeners.py": LISTENERS})
    site.start(launch={"run": script, "ready": {"stall": "4s"}})
    site.await_count(site.submit(), "running")
    (site.folder / "seen").touch()
    site.finish(1)
    assert not dialled.exists()


def test_a_port_that_only_the_launch_names_is_watched(site):
    site.pool["ports"] = "16400-16420"
    script = (
        f"PORT=16499 sweepd-sim serve &>/dev/null &\nuntil [ -e {site.folder}/seen ]; do sleep 0.05; done\n{RESULT}"
    )
    site.start({"a": recipe()}, {"run": script, "ready": {"ports": [16499]}})
    site.await_count(site.submit(), "running")
    (site.folder / "seen").touch()
    assert site.finish(1)[0]["attempts"][0]["port"] == 16499


@pytest.mark.parametrize(
    "line",
    ["OSError: [Errno 122] Disk quota exceeded", "OSError: [Errno 28] No space left on device: '$PWD/results/a'"],
)
def test_a_quota_or_a_full_work_dir_is_no_fault_of_a_node(site, lab, line):
    site.start({"a": recipe()}, served(before=f'echo "{line}"; exit 1'))
    (point,) = site.finish(site.submit(), "failed")
    assert (point["cause"], point["blame"]) == ("disk-full", "transient")
    assert not quarantined(site)


def test_workers_of_one_node_get_their_own_gpus_and_spans_of_ports(site, lab):
    bind = "import os, socket, time\ne = os.environ\n"
    bind += 'ports = [*range(int(e["DIST"]), int(e["DIST"]) + 7), int(e["BOOTSTRAP"])]\n'
    bind += 'held = [socket.create_server(("127.0.0.1", port)) for port in ports]\n'
    bind += 'print("has", e["CUDA_VISIBLE_DEVICES"], e.get("ROCR_VISIBLE_DEVICES"), flush=True)\n'
    bind += 'server = socket.create_server(("127.0.0.1", int(e["PORT"])))\ntime.sleep(1000)\n'
    service = {"command": "exec /usr/bin/python3 bind.py", "ports": {"dist": 7, "bootstrap": 1}, "ready": {"path": ""}}
    site.commit({"a": disaggregated((worker(2, 2), worker(1, 4)))}, {"bind.py": bind})
    services = [{"name": role, "role": role, **service} for role in ("prefill", "decode")]
    site.start(launch={"services": services, "run": RESULT})
    log = site.log_of(site.finish(site.submit(evals="none"))[0])
    assert "[prefill-0] has 0,1 None" in log
    assert "[prefill-1] has 2,3 None" in log


@pytest.mark.parametrize(
    ("settings", "pool", "granted"),
    [
        ("DefMemPerCPU=500", {}, "cpu=16,mem=62.50G"),
        ("", {"exclusive": False}, "cpu=4,mem=14G"),
        ("DefMemPerCPU=500", {"exclusive": False, "sbatch-args": ["-c", "3", "--mem=1G"]}, "cpu=3,mem=1G"),
    ],
)
def test_a_job_asks_for_its_cpus_and_memory(site, make_lab, settings, pool, granted):
    lab = make_lab(settings)
    site.use_slurm(lab, **pool)
    site.start({"a": recipe(tp=2)}, {"run": f"squeue -h -j $SLURM_JOB_ID -O tres-alloc:80,username\n{RESULT}"})
    log = site.log_of(site.finish(site.submit())[0])
    assert granted in log.replace("64000M", "62.50G")
    assert " root" not in log


@pytest.mark.parametrize(
    ("lines", "cause", "blame"),
    [
        (
            ["--container-mounts: source path does not exist: /d", "couldn't create enroot start configuration script"],
            "bad-config",
            "recipe",
        ),
        (
            [
                "container start failed with error code: 1",
                "    enroot-switchroot: failed to execute: /bin/sh: No such file or directory",
                "container was not started successfully by another task",
            ],
            "image-import",
            "recipe",
        ),
        (["something that a later pyxis says"], "image-import", "transient"),
    ],
)
def test_what_pyxis_says_of_a_mount_or_an_image_quarantines_no_node(site, lab, lines, cause, blame):
    use_pyxis(site)
    (site.folder / "said").write_text("\n".join([PYXIS + line for line in lines] + AFTER_PYXIS) + "\n")
    site.command("srun", f"cat {site.folder}/said >&2; exit 1")
    site.start({"a": recipe()})
    (point,) = site.finish(site.submit(), "failed")
    assert (point["cause"], point["blame"]) == (cause, blame)
    assert not quarantined(site)
    assert not site.get("/v1/pools")["items"][0]["paused"]


@pytest.mark.parametrize(
    "line",
    [
        "sweepd-agent: cannot run bash: No such file or directory",
        "NCCL WARN Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory",
        "enroot-aufs2ovlfs: failed to set capabilities: Operation not permitted",
    ],
)
def test_a_limit_or_a_lack_of_the_site_is_bad_configuration(line):
    verdict = json.loads(run("sweepd", "explain", "-", "--json", input=line + "\n", code=None).stdout)
    assert (verdict["cause"], verdict["blame"]) == ("bad-config", "recipe")


def test_a_truncated_image_is_imported_again(site, lab):
    use_pyxis(site)
    lines = [
        "failed to create container filesystem for image: a.sqsh",
        "    Read on filesystem failed because EOF",
        "    FATAL ERROR: File system corruption detected",
    ]
    (site.folder / "said").write_text("\n".join([PYXIS + line for line in lines] + AFTER_PYXIS) + "\n")
    site.command(
        "enroot", f'[ -e {site.folder}/once ] && echo whole >"${{@: -2:1}}" || touch {site.folder}/once "${{@: -2:1}}"'
    )
    (site.folder / "bin/srun").rename(site.folder / "bin/pyxis")
    site.command(
        "srun", f'[ -s {site.folder}/work/images/*.sqsh ] && exec pyxis "$@"; cat {site.folder}/said >&2; exit 1'
    )
    site.start({"a": recipe()})
    (point,) = site.finish(site.submit())
    assert [(a["cause"], a["blame"]) for a in point["attempts"] if a["cause"]] == [("image-import", "transient")]
    assert not quarantined(site)


def test_a_missing_mount_is_found_before_the_container_and_caches_are_made(site, lab):
    image = site.folder / "own.sqsh"
    image.touch()
    use_pyxis(site, mounts=["absent:/data"], caches={"HF_HUB_CACHE": "cache/hub"})
    site.start({"a": recipe(image=str(image))})
    assert "absent does not exist on the login node" in site.cli("check").stdout
    (point,) = site.finish(site.submit(), "failed")
    assert point["cause"] == "bad-config"
    assert f"cannot mount {site.folder}/absent" in point["reason"]
    assert not quarantined(site)
    (site.folder / "absent").mkdir()
    site.cli("retry", 1, "--wait")
    assert (site.folder / "cache/hub").is_dir()


def test_srun_gets_arguments_and_enroots_variables_and_no_secret(site, lab):
    calls = site.folder / "calls"
    (site.folder / "token").write_text("hush-hush")
    site.cluster["secrets"] = {"NVIDIA_THING": "token"}
    env = {"NVIDIA_DRIVER_CAPABILITIES": "all", "ENROOT_REMAP_ROOT": "y", "NVIDIA_API_KEY": "hush-hush", "OTHER": "x"}
    use_pyxis(site, env=env, **{"srun-args": ["--mpi=none"]})
    (site.folder / "bin/srun").rename(site.folder / "bin/pyxis")
    site.command("srun", f'echo "$@" $(env) >>{calls}; exec pyxis "$@"')
    launch = served()
    launch["services"][0]["srun-args"] = ["--comment=server"]
    site.start({"a": recipe()}, launch)
    site.finish(site.submit())
    server, client = calls.read_text().splitlines()
    assert "--mpi=none --comment=server" in server
    assert "--mpi=none --container" in client
    for call in (server, client):
        assert {"NVIDIA_DRIVER_CAPABILITIES=all", "ENROOT_REMAP_ROOT=y"} < set(call.split())
        assert "hush-hush" not in call
        assert "OTHER=x" not in call


@pytest.mark.parametrize("place", ["auto", "job"])
def test_an_image_is_imported_in_a_job_where_the_login_node_cannot(site, lab, place):
    use_pyxis(site, **{"import": place, "sbatch-args": ["--no-requeue"]})
    refusal = "enroot-aufs2ovlfs: failed to set capabilities: Operation not permitted"
    site.command("enroot", f'[ -n "$SLURM_JOB_ID" ] || {{ echo {refusal}; exit 1; }}; echo image >"${{@: -2:1}}"')
    site.start({"a": recipe()})
    site.finish(site.submit())
    assert [job["gres"] for job in lab.jobs() if job["name"] == "image-import"] == ["N/A"]


def test_a_job_may_lock_as_much_memory_as_its_node_allows(site, lab):
    hard = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    site.wrapper = ["prlimit", "--memlock=65536:"]
    site.start({"a": recipe()}, {"run": f"echo locks $(ulimit -l)\n{RESULT}"})
    expected = "unlimited" if hard == resource.RLIM_INFINITY else hard // 1024
    assert f"locks {expected}\n" in site.log_of(site.finish(site.submit())[0])


def test_lasting_refusals_fail_their_points_with_slurms_words(site, lab):
    site.cluster["settle-time"] = "1s"
    site.pool["sbatch-args"] = ["--reservation=gone"]
    refusal = "sbatch: error: Name a project.\nsbatch: error: Batch job submission failed: Unspecified error"
    site.command("sbatch", f'[[ $* != *b300* ]] || {{ echo "{refusal}" >&2; exit 1; }}; exec /usr/bin/sbatch "$@"')
    site.start({"a": recipe(), "b": recipe(runner="b300")})
    reserved, filtered = site.finish(site.submit(), "failed")
    assert "reservation is invalid" in reserved["reason"]
    assert "Name a project" in filtered["reason"]


def test_a_job_waits_for_its_partition_to_grow_again(site, lab):
    lab.run("scontrol", "update", "partition=gb300", "nodes=gb300-1")
    site.start({"a": disaggregated((worker(1, 4), worker(1, 4)))})
    site.submit(evals="none")
    until(lambda: "pending in Slurm: Partition" in json.dumps(site.points(1)))

    def polls():
        return next(line for line in site.get("/metrics").splitlines() if "_count" in line and '"poll"' in line)

    for _ in range(4):
        before = polls()
        until(lambda before=before: polls() != before)
    lab.run("scontrol", "update", "partition=gb300", "nodes=gb300-[1-4]")
    assert len(site.finish(1)[0]["attempts"]) == 1


def test_an_excluded_node_that_slurm_does_not_know_is_left_out(site, lab):
    site.pool["exclude"] = "h200-1,h200-9"
    site.start({"a": recipe([1, 2])})
    assert {tuple(point["attempts"][0]["nodes"]) for point in site.finish(site.submit())} == {("h200-2",)}
    assert "h200-9" in site.log()


def test_a_qos_limit_for_each_node_is_not_waited_for(site, make_lab):
    lab = make_lab(accounting=True)
    site.use_slurm(lab)
    lab.run("sacctmgr", "-i", "modify", "qos", "normal", "set", "MaxTRESPerNode=gres/gpu=2")
    until(lambda: "gres/gpu=2" in lab.run("scontrol", "show", "assoc_mgr", "flags=qos"))
    site.pool["exclusive"] = False
    site.start({"small": recipe(tp=2), "large": recipe(tp=4)})
    small, large = site.finish(site.submit(), "failed")
    assert small["state"] == "succeeded"
    assert "can never start this job: QOSMaxGRESPerNode" in large["reason"]


def test_amd_gpus_get_time_to_give_their_memory_back(site):
    """They are busy for longer than NVIDIA's would be waited for."""
    first = site.folder / "first-look"
    busy = f"[ -e {first} ] || touch {first}; (($(date +%s) - $(stat -c %Y {first}) < 13)) && used=190000 || used=283"
    site.command("amd-smi", f'{busy}; echo gpu,total_vram,used_vram; echo "0,196592,$used"')
    site.pool["gpu-check"] = True
    site.start({"a": recipe()})
    (point,) = site.finish(site.submit())
    assert len(point["attempts"]) == 1
    assert "waiting up to 15m" in site.log_of(point)


@pytest.mark.parametrize("launch", [served(ready={"stall": "2s"}), {"run": SCRIPT, "ready": {"stall": "2s"}}])
def test_unpacking_an_image_is_no_stall(site, lab, launch):
    use_pyxis(site)
    (site.folder / "bin/srun").rename(site.folder / "bin/pyxis")
    site.command("srun", 'sleep 4; exec pyxis "$@"')
    site.start({"a": recipe()}, launch)
    attempts = [a for a in site.finish(site.submit())[0]["attempts"] if a["purpose"] == "measure"]
    assert len(attempts) == 1
    assert max(phase["seconds"] for phase in attempts[0]["phases"] if phase["name"] == "unpack") > 3


ROUTER = """import http.server, json, os, sys
class Router(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        open(sys.argv[1] + self.path.replace("/", "-"), "w")
        joined = {"stats": {"prefill_count": 1, "decode_count": int(os.path.exists(sys.argv[1] + "-joined"))}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(joined).encode() if self.path == "/workers" else b"OK")
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Router).serve_forever()
"""


def test_a_routers_plain_ok_does_not_hide_a_missing_worker(site):
    mark = site.folder / "router"
    site.pool.update({"nodes": 2, "gpus-per-node": 4})
    site.commit({"a": disaggregated((worker(1, 4), worker(1, 4)))}, {"router.py": ROUTER})
    services = [{"name": role, "role": role, "command": "sleep 1000"} for role in ("prefill", "decode")]
    services.append({"name": "router", "command": f"exec /usr/bin/python3 router.py {mark}", "ready": {}})
    site.start(launch={"services": services, "run": f"[ -e {mark}-joined ] || exit 1\n{RESULT}"})
    site.submit(evals="none")
    asked = site.folder / "router-workers"
    for _ in range(2):
        until(asked.exists)
        asked.unlink()
    (site.folder / "router-joined").touch()
    assert len(site.finish(1)[0]["attempts"]) == 1


@pytest.mark.skipif(os.getuid() != 0, reason="Slurm hides nothing from its own user")
def test_a_slurm_that_hides_its_nodes(site, make_lab):
    site.use_slurm(make_lab("PrivateData=nodes"))
    site.start({"a": disaggregated((worker(1, 4), worker(1, 4)))})
    assert "Slurm hides its nodes" in site.cli("check").stdout
    assert site.finish(site.submit(evals="none"))[0]["attempts"][0]["nodes"] == ["gb300-1", "gb300-2"]
    written = run(*site.user, "sweepd", "init", site.repo, "--output", "-", env=site.env)
    assert "permission denied" in written.stderr
    assert yaml.safe_load(written.stdout)["clusters"]["main"]["backend"] == "slurm"


def test_a_missing_python_is_found_before_the_benchmark(site):
    script = f"touch {site.folder}/ran\n{SCRIPT}"
    files = {"benchmarks/single_node/fixed_seq_len/test_fp8_h200.sh": script, "utils/process_result.py": PROCESSOR}
    site.commit({"a": recipe()}, files)
    site.pool["env"] = {"INFERENCEX_RESULTS_PYTHON": "python3.99"}
    site.start(launch={"preset": "inferencex-script"})
    assert "needs `python3.99`" in site.finish(site.submit(), "failed")[0]["reason"]
    assert not (site.folder / "ran").exists()
