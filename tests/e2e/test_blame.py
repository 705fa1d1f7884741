"""Who is blamed for a failure, on what evidence, and what is spared because of it."""

import pytest
from harness import RESULT, gated, recipe, served, until

FULL_DISK = "echo 'OSError: [Errno 28] No space left on device'; exit 1"
IDLE_GPUS = "for i in 0 1 2 3 4 5 6 7; do echo $i, GPU-$i, H200, 143771, 0; done"


def quarantines(site):
    return site.get("/v1/admin/quarantine")["items"]


def on_first_node(site, command):
    """Shell text that runs the command on whichever node is first to get a job."""
    first = site.folder / "first-node"
    return f"[ -e {first} ] || echo $SLURMD_NODENAME >{first}\nif [ $SLURMD_NODENAME = $(cat {first}) ]; then {command}; fi\n"


def test_a_log_line_makes_a_suspect_and_success_elsewhere_confirms_it(site, lab):
    gate = site.folder / "gate"
    site.start(
        {"a": recipe()}, {"run": on_first_node(site, FULL_DISK) + f"until [ -e {gate} ]; do sleep 0.05; done\n{RESULT}"}
    )
    site.submit()
    until(lambda: [a["state"] for a in site.points(1)[0]["attempts"]] == ["failed", "running"])
    assert quarantines(site) == []
    gate.touch()
    first, second = site.finish(1)[0]["attempts"]
    (entry,) = quarantines(site)
    assert entry["node"] == first["nodes"][0]
    assert f"then succeeded on {second['nodes'][0]}" in entry["reason"]
    assert [(e["attempt_id"], e["proof"]) for e in entry["evidence"]] == [(first["id"], "succeeded-elsewhere")]


@pytest.mark.parametrize(
    "line",
    [
        "OSError: [Errno 28] No space left on device",
        "OSError: [Errno 122] Disk quota exceeded",
        "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)",
        "RuntimeError: CUDA error: an illegal memory access was encountered",
    ],
)
def test_recipes_that_fail_on_every_node_take_none_out_of_service(site, lab, line):
    site.start({key: recipe(model=f"test/{key}") for key in "abc"}, {"run": f"echo '{line}'; exit 1"})
    points = site.finish(site.submit(), "failed")
    assert "node" not in {p["blame"] for p in points}
    assert quarantines(site) == []
    assert {p["state"] for p in site.get("/v1/pools")["items"]} == {"active"}


def test_a_hardware_error_acts_at_once_and_only_a_check_job_brings_the_node_back(site, lab):
    mended = site.folder / "mended"
    site.command("nvidia-smi", f'case "$*" in *ecc*) [ -e {mended} ] && echo 0, 0 || echo 0, 3;; *) {IDLE_GPUS};; esac')
    site.pool["gpu-check"] = True
    site.config["policy"]["quarantine"] = "1s"
    ecc = "echo 'CUDA error: uncorrectable ECC error encountered'; exit 1"
    site.start({"a": recipe()}, {"run": on_first_node(site, ecc) + "sleep 1000"})
    site.submit()
    (entry,) = until(lambda: quarantines(site))
    assert entry["evidence"][0]["proof"] == "hardware-error"

    until(lambda: "its check failed" in quarantines(site)[0]["reason"])
    failed_check = quarantines(site)[0]["evidence"][-1]
    assert "3 uncorrectable ECC errors" in failed_check["message"]
    check = site.get(f"/v1/attempts/{failed_check['attempt_id']}")
    assert (check["check"], check["nodes"]) == ("node", [entry["node"]])
    mended.touch()
    until(lambda: not quarantines(site))
    assert len(site.points(1)[0]["attempts"]) == 2


def test_a_cancelled_check_runs_again_and_proves_nothing(site, lab):
    gate = site.folder / "gate"
    site.command("nvidia-smi", f'case "$*" in *ecc*) {gated(gate)}echo 0, 0;; *) {IDLE_GPUS};; esac')
    site.pool["gpu-check"] = True
    site.config["policy"]["quarantine"] = "1s"
    gate.touch()
    ecc = f"rm {gate}; echo 'CUDA error: uncorrectable ECC error encountered'; exit 1"
    site.start({"a": recipe()}, {"run": on_first_node(site, ecc) + RESULT})
    site.submit()

    def running_checks():
        return [job["id"] for job in lab.jobs("running") if "check" in job["name"]]

    (first,) = until(running_checks)
    lab.run("scancel", first)
    until(lambda: set(running_checks()) - {first})
    assert [e["proof"] for e in quarantines(site)[0]["evidence"]] == ["hardware-error"]
    gate.touch()
    until(lambda: not quarantines(site))


def test_a_check_whose_tool_is_killed_does_not_pass(site, lab):
    doomed = site.folder / "doomed"
    site.command("nvidia-smi", f'case "$*" in *ecc*) rm {doomed} && kill $$; echo 0, 0;; *) {IDLE_GPUS};; esac')
    site.pool["gpu-check"] = True
    doomed.touch()
    site.start({"a": recipe()})
    site.cli("admin", "quarantine", "h200-1", "--for", "1ms")
    until(lambda: site.request("GET", "/v1/attempts/1").json.get("ended_at"))
    assert "stopped before it had counted" in site.get("/v1/attempts/1")["message"]
    assert [(entry["node"], entry["evidence"]) for entry in quarantines(site)] == [("h200-1", [])]


def test_why_says_what_the_probe_got(site):
    site.start({"a": recipe()}, served(ready={"path": "/no-such-path", "stall": "10m", "limit": "10m"}))
    site.submit()
    until(lambda: "404" in (site.points(1)[0]["reason"] or ""))
    assert "/no-such-path" in site.cli("why", 1).stdout


def slow_weights(site, size):
    """Two recipes of one model, whose load is slow for as long as the file that this gives exists."""
    slow = site.folder / "slow"
    slow.touch()
    weights = site.folder / "weights"
    weights.mkdir()
    with (weights / "model.safetensors").open("wb") as file:
        file.truncate(size)
    site.pool["gpus-per-node"] = 1
    launch = served(f"$([ -e {slow} ] && echo --load 4000 --shards 8000)", ready={"stall": "4s", "limit": "20s"})
    site.start({key: recipe([1, 2], model=str(weights), precision=key) for key in ("fp4", "fp8")}, launch)
    return slow


def benchmarks_of(points):
    return [a for p in points for a in p["attempts"] if a["purpose"] == "measure" and a["state"] != "cancelled"]


def test_weights_that_stay_slow_cost_one_start(site):
    site.config["policy"]["storage-wait"] = "1s"
    slow_weights(site, 10**12)
    points = site.finish(site.submit(), "failed")
    assert [a["cause"] for a in benchmarks_of(points)] == ["shared-storage"]
    assert all("MB/s" in p["reason"] for p in points)


def test_points_go_on_once_the_weights_read_fast_enough(site):
    slow = slow_weights(site, 10**6)
    site.submit()
    until(lambda: "Loading safetensors" in "".join(site.log_of(p) for p in site.points(1) if p["state"] == "starting"))
    slow.unlink()
    points = site.finish(1)
    assert [a["cause"] for a in benchmarks_of(points) if a["cause"]] == ["shared-storage"]
    assert "would take 0 s" in site.get("/v1/attempts/2/log")


def test_weights_that_do_not_fit_cost_one_start(site):
    before = "echo Starting to load model; echo 'torch.OutOfMemoryError: CUDA out of memory'; exit 1"
    site.start({"a": recipe([1, 2, 4])}, served(before=before))
    points = site.finish(site.submit(), "failed")
    assert [p["state"] for p in points] == ["skipped", "skipped", "failed"]
    assert "which no concurrency changes" in points[0]["reason"]


def test_a_point_that_failed_before_goes_first_and_alone(site):
    runs = site.folder / "runs"
    site.start(
        {"a": recipe([1, 2, 4])}, {"run": f"echo $CONC >>{runs}; echo 'error: unrecognized arguments: -x'; exit 2"}
    )
    site.finish(site.submit(conc=[2]), "failed")
    (warning,) = site.post("/v1/sweeps", 201, keys=["a"], canary="none")["warnings"]
    assert "concurrency 2 failed with bad-config in sweep 1" in warning
    assert [p["state"] for p in site.finish(2, "failed")] == ["skipped", "failed", "skipped"]
    assert runs.read_text().split() == ["2", "2"]


def test_status_groups_failures_and_says_what_to_try(site):
    launch = {"run": 'echo "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate $RANDOM MiB"; exit 1'}
    site.start({key: recipe(model=f"test/{key}") for key in "abc"}, launch)
    points = site.finish(site.submit(), "failed")
    status = site.cli("status", 1).stdout
    assert "gpu-oom in 3 points: 1, 2, 3" in status
    assert status.count(points[0]["advice"]) == 1
