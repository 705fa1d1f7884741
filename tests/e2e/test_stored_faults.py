"""No stored record, operator's slip or change of configuration stops dispatch or loses a queue."""

import contextlib
import sqlite3
import ssl
from urllib.parse import urlsplit

import pytest
from harness import RESULT, gated, recipe, run, until


def execute(site, sql):
    with contextlib.closing(sqlite3.connect(site.state / "sweepd.db")) as db, db:
        return db.execute(sql).fetchall()


def queue_two_sweeps_and_edit(site, sql):
    """Sweep 1 has the points 1 and 2, and a launch of its own. Sweep 2 is its neighbour."""
    site.config["launches"] = [{"match": {"key": "a"}, "run": RESULT + "true"}, {"run": RESULT}]
    site.start({"a": recipe([1, 2]), "b": recipe()})
    site.post("/v1/admin/pools/h200/pause")
    site.submit("a", canary="none")
    site.submit("b")
    site.stop()
    execute(site, sql)
    site.start()
    site.post("/v1/admin/pools/h200/resume")
    site.finish(2, seconds=20)


FIRST_LAUNCH = "WHERE digest = (SELECT launch FROM points WHERE id = 1)"


def test_a_stored_launch_is_not_held_to_todays_rules(site):
    queue_two_sweeps_and_edit(site, f"UPDATE blobs SET json = json_set(json, '$.retired-key', 1) {FIRST_LAUNCH}")
    site.finish(1)


def test_a_damaged_launch_fails_its_points_alone(site):
    queue_two_sweeps_and_edit(site, f"UPDATE blobs SET json = '{{' {FIRST_LAUNCH}")
    assert all("stored launch" in point["reason"] for point in site.finish(1, "failed"))


@pytest.mark.parametrize("column", ["row", "plan", "history"])
def test_a_damaged_point_fails_alone_and_is_not_overwritten(site, column):
    queue_two_sweeps_and_edit(site, f"UPDATE points SET {column} = '{{torn' WHERE id = 1")
    until(lambda: site.sweep(1)["ended_at"])
    assert site.get("/v1/points/2")["state"] == "succeeded"
    damaged = site.request("GET", "/v1/points/1", validate=False).json
    assert (damaged["state"], damaged["reason"]) == ("failed", f"its stored record is damaged in: {column}")
    assert execute(site, f"SELECT {column} FROM points WHERE id = 1") == [("{torn",)]


def test_a_mistyped_node_is_not_quarantined(site, lab):
    site.start({"a": recipe()})
    assert "no node `h200-99`" in site.post("/v1/admin/quarantine", 404, pool="h200", node="h200-99")["detail"]
    site.finish(site.submit())


def test_the_quarantine_of_a_node_that_slurm_no_longer_knows_ends(site, lab):
    site.start({"a": recipe()})
    site.stop()
    execute(site, "INSERT INTO quarantines VALUES (1, 'h200', 'retired-node', 'by an operator', 0, 0)")
    site.start()
    site.finish(site.submit())
    assert site.get("/v1/admin/quarantine")["items"] == []


def test_a_pool_whose_jobs_slurm_refuses_is_paused_with_its_queue(site, lab):
    """Without sinfo, sweepd cannot tell which name to leave out."""
    site.command("sinfo", "exit 1")
    site.pool["exclude"] = "retired-node"
    site.start({"a": recipe([1, 2])})
    site.submit()
    until(lambda: site.get("/v1/pools")["items"][0]["paused"] or site.sweep(1)["ended_at"])
    assert "Invalid node name" in (site.get("/v1/pools")["items"][0]["reason"] or "")
    site.await_count(1, "queued", 2)
    del site.pool["exclude"]
    site.write_config()
    site.post("/v1/admin/reload")
    site.post("/v1/admin/pools/h200/resume")
    site.finish(1)


def write_certificate(site, name):
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *subject, *files, cwd=site.folder)
    site.config["tls"] = {"certificate": f"{name}.pem", "key": f"{name}.key"}
    return (site.folder / f"{name}.pem").read_text()


def test_a_refused_reload_changes_nothing(site):
    first = write_certificate(site, "first")
    site.env["SSL_CERT_FILE"] = str(site.folder / "first.pem")
    site.start({"a": recipe()}, {"run": f"touch {site.folder}/started; sleep 1000"})
    site.cli("submit", "a")
    until((site.folder / "started").exists)
    write_certificate(site, "second")
    site.cluster["work-dir"] = "elsewhere"
    site.write_config()
    assert "still has jobs" in site.cli("admin", "reload", code=1).stderr
    assert ssl.get_server_certificate(("127.0.0.1", urlsplit(site.url).port)) == first


def take_up_configuration(site, how):
    if how == "reload":
        site.write_config()
        site.post("/v1/admin/reload")
    else:
        site.stop()
        site.start()


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_a_renamed_pool_keeps_its_hold_its_quarantine_and_its_jobs(site, lab, how):
    gate = site.folder / "gate"
    site.start({"a": recipe()}, {"run": gated(gate) + RESULT})
    site.await_count(site.submit(), "running")
    (node,) = site.get("/v1/attempts/1")["nodes"]
    site.post("/v1/admin/quarantine", pool="h200", node=node)
    site.post("/v1/admin/pools/h200/pause")
    site.config["clusters"]["annex"] = {"work-dir": "work/annex", "pools": {"h200": {"runners": ["other"]}}}
    take_up_configuration(site, how)
    pool = {pool["name"]: pool for pool in site.get("/v1/pools")["items"]}["lab.h200"]
    assert (pool["state"], pool["gpus_used"], [q["node"] for q in pool["quarantined"]]) == ("paused", 8, [node])
    gate.touch()
    site.finish(1)


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_a_queued_point_that_no_longer_fits_fails_and_says_why(site, how):
    worker = {"num-worker": 1, "tp": 8, "ep": 1, "dp-attn": False}
    rows = [{"conc-list": [1], "prefill": worker, "decode": worker}]
    services = [{"name": role, "role": role, "command": "sleep 1000"} for role in ("prefill", "decode")]
    site.pool["nodes"] = 2
    site.start(
        {"a": recipe(rows=rows, multinode=True, disagg=True, **{"kv-p2p-transfer": "nixl"})},
        {"services": services, "run": RESULT},
    )
    site.post("/v1/admin/pools/h200/pause")
    site.submit(evals="none")
    site.pool["nodes"] = 1
    take_up_configuration(site, how)
    (point,) = site.finish(1, "failed", seconds=20)
    assert point["reason"] == "it no longer fits the pool h200: it needs 2 nodes, and the pool has 1"


def test_a_point_whose_sweep_is_gone_stops_no_other(site):
    queue_two_sweeps_and_edit(site, "DELETE FROM sweeps WHERE id = 1")


def run_and_edit(site, sql):
    """Sweep 1 holds the whole pool until the gate opens, and sweep 2 waits for it."""
    gate = site.folder / "gate"
    site.start({"a": recipe(tp=8), "b": recipe(tp=8)}, {"run": f"{gated(gate)}{RESULT}"})
    site.submit("a")
    site.await_count(1, "running")
    site.submit("b")
    site.stop()
    execute(site, sql)
    site.start()
    return gate


@pytest.mark.parametrize(
    ("sql", "breaks_an_invariant"),
    [
        ("INSERT INTO results VALUES (1, 0, '[]')", False),
        ("UPDATE attempts SET slots_valid = 3", True),
        ("UPDATE attempts SET state = 'succeeded'", True),
    ],
)
def test_an_attempt_that_cannot_be_followed_frees_its_gpus(site, sql, breaks_an_invariant):
    site.breaks_an_invariant = breaks_an_invariant
    run_and_edit(site, sql).touch()
    site.finish(2, seconds=30)
    (point,) = site.finish(1, "failed")
    assert point["reason"].startswith("its attempt cannot be followed")


def test_an_attempt_that_cannot_be_followed_can_be_cancelled(site):
    site.breaks_an_invariant = True
    run_and_edit(site, "UPDATE attempts SET slots_valid = 3")
    site.cli("cancel", "1")
    site.await_count(2, "running")


def test_a_retry_takes_a_pool_that_still_fits(site):
    site.cluster["pools"]["spare"] = dict(site.pool)
    site.start({"a": recipe(tp=8)})
    site.cli("admin", "pause", "lab", "--cluster")
    site.submit()
    until(lambda: "is paused with its cluster lab" in site.cli("why", "1").stdout)
    site.cli("cancel", "1")
    site.pool["gpus-per-node"] = 4
    take_up_configuration(site, "reload")
    site.cli("admin", "resume", "lab", "--cluster")
    site.cli("retry", "1")
    (point,) = site.finish(1)
    assert point["attempts"][0]["pool"] == "spare"


def test_a_pool_that_shrinks_does_not_trigger_fail_fast(site):
    site.start({"a": recipe(tp=8), "b": recipe(tp=2)})
    site.cli("admin", "drain", "h200")
    site.submit(fail_fast=True, canary="none")
    until(lambda: "the pool h200 is drained" in site.cli("why", "1").stdout)
    site.pool["gpus-per-node"] = 4
    take_up_configuration(site, "reload")
    site.cli("admin", "resume", "h200")
    assert [point["state"] for point in site.finish(1, "failed")] == ["failed", "succeeded"]
