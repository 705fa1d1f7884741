"""One-node jobs on a real Slurm."""

import os
import re
import signal
from collections import Counter

import yaml
from harness import DATA, RESULT, gated, recipe, served, until


def test_the_reference_recipes_survive_a_killed_daemon(site, lab):
    recipes = {
        key: entry
        for key, entry in yaml.safe_load((DATA / "reference-recipes.yaml").read_text()).items()
        if not entry["multinode"]
    }
    seen = site.folder / "seen"
    site.env["SBATCH_PARTITION"] = "urgent"
    site.start(
        recipes,
        served(
            run=f"echo $SLURM_JOB_PARTITION $CUDA_VISIBLE_DEVICES >>{seen}; sweepd-sim bench --requests $CONC --output-tokens 4"
        ),
    )
    site.await_count(site.submit(evals="none"), "succeeded", 8)
    site.kill()
    site.start()
    points = site.finish(1)
    assert len(site.results(1)) == len(points) == 32
    assert Counter((line.split()[0], line.count(",") + 1) for line in seen.read_text().splitlines()) == {
        ("h200", 8): 8,
        ("gb300", 4): 8,
        ("gb300", 2): 8,
        ("b300", 2): 8,
    }
    jobs = {int(job["id"]): job for job in lab.jobs()}
    for point in points:
        (attempt,) = point["attempts"]
        assert jobs[attempt["slurm_job_id"]]["gres"].endswith(f"gpu:{point['sku']}:{point['row']['tp']}")
        assert attempt["nodes"][0].startswith(point["sku"])
    site.await_quiet()


def test_a_pools_worth_waits_in_slurm_and_only_our_jobs_are_cancelled(site, lab):
    site.pool.update({"account": "bench", "time-limit": "90m", "sbatch-args": ["--comment=ours"]})
    foreign = lab.run(
        "sbatch",
        "--parsable",
        "-p",
        "b300",
        "-J",
        "sweepd-1-0123456789abcdef",
        "-o",
        "/dev/null",
        "--wrap",
        "sleep 1000",
    ).strip()
    site.start({"a": recipe(range(1, 9))}, {"run": "sleep 1000"})
    site.await_count(site.submit(canary="none"), "running", 2)
    until(lambda: len(lab.jobs("pending")) == 2)
    assert site.sweep(1)["counts"]["queued"] == 4
    until(lambda: "pending in Slurm" in site.points(1)[2]["reason"])
    job = lab.job(str(site.points(1)[0]["attempts"][0]["slurm_job_id"]))
    assert (job["Account"], job["TimeLimit"], job["Comment"], job["Requeue"]) == ("bench", "01:30:00", "ours", "0")
    site.post("/v1/admin/pools/h200/drain")
    site.await_count(1, "queued", 6)
    until(lambda: not lab.jobs("pending"))
    site.post("/v1/sweeps/1/cancel")
    until(lambda: [job["id"] for job in lab.jobs("running,pending")] == [foreign])
    until(lambda: {p["name"]: p["state"] for p in site.get("/v1/pools")["items"]}["h200"] == "drained")


def test_an_sbatch_that_fails_after_creating_the_job_runs_it_once(site, lab):
    runs = site.folder / "runs"
    site.command(
        "sbatch",
        '/usr/bin/sbatch "$@" >/dev/null; echo "sbatch: error: Socket timed out on send/recv operation" >&2; exit 1',
    )
    site.start({"a": recipe([1, 2])}, {"run": f"echo $CONC >>{runs}\n{RESULT}"})
    site.finish(site.submit(canary="none"))
    assert sorted(runs.read_text().split()) == ["1", "2"]
    assert len(lab.jobs()) == 2


def test_a_stopped_or_frozen_controller_loses_nothing(site, lab):
    site.cluster["settle-time"] = "1ms"
    site.start({"a": recipe([1, 2])}, {"run": f"{gated(site.folder / 'gate$CONC')}{RESULT}"})
    site.await_count(site.submit(canary="none"), "running", 2)
    lab.control("ctld-stop")
    (site.folder / "gate1").touch()
    site.await_count(1, "succeeded")
    assert site.get("/v1/pools")["items"][0]["cluster_error"]
    lab.control("ctld-start")
    until(lambda: not site.get("/v1/pools")["items"][0]["cluster_error"])
    os.kill(lab.controller(), signal.SIGSTOP)
    try:
        site.stop()
        site.start()
        assert site.sweep(1)["counts"]["running"] == 1
    finally:
        os.kill(lab.controller(), signal.SIGCONT)
    (site.folder / "gate2").touch()
    assert [len(p["attempts"]) for p in site.finish(1)] == [1, 1]


def test_preemption_and_a_node_set_down_cost_nothing(site, lab):
    site.config["policy"]["retries"] = 0
    site.start({"a": recipe()}, {"run": f"{gated(site.folder / 'gate')}{RESULT}"})

    def running(count):
        attempts = site.points(1)[0]["attempts"]
        return len(attempts) == count and attempts[-1]["phase"] == "benchmark" and attempts[-1]

    site.submit()
    until(lambda: running(1))
    lab.run("sbatch", "-p", "urgent", "-N2", "--exclusive", "-o", "/dev/null", "--wrap", "true")
    lab.run("scontrol", "update", f"nodename={until(lambda: running(2))['nodes'][0]}", "state=down", "reason=test")
    until(lambda: running(3))
    (site.folder / "gate").touch()
    attempts = site.finish(1)[0]["attempts"]
    assert [(a["cause"], a["blame"]) for a in attempts] == [
        ("slurm-abort", "transient"),
        ("slurm-abort", "node"),
        (None, None),
    ]


def test_a_full_disk_is_quarantined_and_returns_through_a_check_job(site, lab):
    site.config["policy"]["retries"] = 0
    site.start({"a": recipe(range(1, 9))}, served("$([ $SLURMD_NODENAME = h200-2 ] || echo --fail disk-full)"))
    points = site.finish(site.submit(canary="none"))
    assert 1 <= sum(a["cause"] == "disk-full" for p in points for a in p["attempts"]) <= 3
    (node,) = site.get("/v1/admin/quarantine")["items"]
    assert (node["node"], node["probation"]) == ("h200-1", False)
    assert "disk-full" in node["reason"]
    assert lab.job(str(points[-1]["attempts"][-1]["slurm_job_id"]))["ExcNodeList"] == "h200-1"
    site.cli("admin", "release", "h200-1")
    site.cli("admin", "quarantine", "h200-1", "--for", "1ms")
    until(lambda: site.get("/v1/admin/quarantine")["items"] == [])
    (check,) = [job for job in lab.jobs() if "check" in job["name"]]
    assert lab.job(check["id"])["NodeList"] == "h200-1"


def test_a_failure_on_every_node_pauses_the_pool(site, lab):
    site.start({"a": recipe(range(1, 9))}, served("--fail ecc"))
    site.submit(canary="none")
    pool = until(lambda: next((p for p in site.get("/v1/pools")["items"] if p["state"] == "paused"), None))
    assert "gpu-fault" in pool["reason"]
    assert pool["quarantined"] == []
    site.await_count(1, "queued", 8)


def test_a_job_that_slurm_can_never_start_is_reported(site, lab):
    lab.run("scontrol", "update", "partition=h200", "maxtime=10")
    site.cluster["pools"]["b300"]["partition"] = "nowhere"
    site.start({"a": recipe(), "b": recipe(runner="b300")})
    too_long, nowhere = site.finish(site.submit(), "failed")
    assert "can never start this job: Partition" in too_long["reason"]
    assert "nvalid partition" in nowhere["reason"]
    until(lambda: not lab.jobs("pending"))
    assert "no partition `nowhere`" in site.cli("check", code=2).stdout


def test_each_poll_is_one_squeue_however_many_jobs(site, lab):
    calls = site.folder / "calls"
    for name in ("squeue", "scontrol", "sacct", "sinfo"):
        site.command(name, f'echo {name} >>{calls}; exec /usr/bin/{name} "$@"')
    site.pool["exclusive"] = False
    site.start({"a": recipe(range(1, 21))})
    site.finish(site.submit(canary="none"))
    before = calls.read_text().split()
    polls, reports = (
        int(re.search(f'slurm_command_duration_seconds_count{{[^}}]*"{call}"}} (\\d+)', site.get("/metrics"))[1])
        for call in ("poll", "report")
    )
    assert set(before) == {"squeue", "sinfo", "scontrol"}
    assert before.count("squeue") <= polls + 1
    assert max(before.count("sinfo"), before.count("scontrol")) <= reports + 1


def test_init_writes_a_configuration_that_checks_clean(site, lab):
    site.commit({"a": recipe(runner="h200"), "b": recipe(runner="cluster:gb300-nv")})
    site.cli("init", site.repo)
    pools = yaml.safe_load(site.file.read_text())["clusters"]["main"]["pools"]
    assert {name: (p["runners"], p["nodes"], p["gpus-per-node"]) for name, p in pools.items() if p["runners"]} == {
        "h200": (["h200"], 2, 8),
        "gb300": (["cluster:gb300-nv"], 4, 4),
    }
    assert "0 errors, 0 warnings" in site.cli("check").stdout
    assert "exists already" in site.cli("init", site.repo, code=2).stderr
