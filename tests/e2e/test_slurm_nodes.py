"""Pools know what a real Slurm knows of their nodes."""

from harness import RESULT, gated, recipe, until


def update(lab, node, state, reason="test"):
    lab.run("scontrol", "update", f"NodeName={node}", f"State={state}", f"Reason={reason}")


def await_usable(site, pool, count):
    until(lambda: (site.pool_named(pool)["slurm_nodes"] or {}).get("usable") == count, f"{count} usable nodes")


def test_drained_and_down_nodes_show_with_slurms_reasons(site, lab):
    site.start({"a": recipe([1, 2, 3])})
    await_usable(site, "h200", 2)
    update(lab, "h200-1", "DRAIN", "fan | rattles")
    update(lab, "h200-2", "DOWN", "no power")
    await_usable(site, "h200", 0)
    assert site.pool_named("h200")["slurm_nodes"] == {
        "usable": 0,
        "drained": 1,
        "down": 1,
        "unusable": [
            {"node": "h200-1", "state": "drained", "reason": "fan | rattles"},
            {"node": "h200-2", "state": "down", "reason": "no power"},
        ],
    }
    assert site.pool_named("b300")["slurm_nodes"]["usable"] == 1
    assert 'sweepd_pool_nodes{cluster="lab",pool="h200",sku="h200",state="usable"} 0' in site.get("/metrics")
    assert "h200-2 is down: no power" in site.cli("admin", "pools").stdout

    site.await_count(site.submit(canary="none"), "submitted", 2)
    for point in site.points(1):
        assert "Slurm can use 0 of the 2 nodes of the pool h200: h200-1 is drained (fan | rattles)" in point["reason"]
    update(lab, "h200-1", "RESUME")
    site.finish(1)


def test_maintenance_and_the_expected_start_are_shown(site, lab):
    window = ["StartTime=now+2hours", "Duration=60", "Users=root"]
    lab.run("scontrol", "create", "reservation", "Reservation=firmware", "Nodes=h200-[1-2]", "Flags=MAINT", *window)
    lab.run("scontrol", "create", "reservation", "Reservation=class", "Nodes=b300-1", *window)
    site.start({"a": recipe()})
    site.submit()
    start = until(lambda: site.pool_named("h200")["expected_start_at"])
    (maintenance,) = site.pool_named("h200")["maintenance"]
    assert (maintenance["name"], maintenance["nodes"]) == ("firmware", ["h200-1", "h200-2"])
    assert start >= maintenance["ends_at"]
    assert site.pool_named("b300")["maintenance"] == []
    until(lambda: "Slurm expects to start it at" in site.why(1)["reason"])
    assert "the maintenance firmware takes 2 of the pool's nodes" in site.why(1)["reason"]
    assert "sweepd_pool_maintenance_start_time_seconds{" in site.get("/metrics")


def test_a_point_that_has_run_before_fits_in_before_maintenance(site, lab):
    site.start({"a": recipe()})
    (first,) = site.finish(site.submit())
    lab.run(
        *[
            "scontrol",
            "create",
            "reservation",
            "StartTime=now+2hours",
            "Duration=60",
            "Users=root",
            "Nodes=ALL",
            "Flags=MAINT",
        ]
    )
    (second,) = site.finish(site.submit())
    limits = [lab.job(str(point["attempts"][0]["slurm_job_id"]))["TimeLimit"] for point in (first, second)]
    assert limits == ["08:00:00", "00:16:00"]


def test_a_point_that_passes_its_short_limit_runs_again_for_free(site, lab):
    slow = site.folder / "slow"
    site.config["policy"]["retries"] = 0
    site.start({"a": recipe()}, {"run": f"rm {slow} && {gated(site.folder / 'never')}{RESULT}"})
    site.finish(site.submit())
    slow.touch()
    site.submit()
    until(lambda: not slow.exists())
    (job,) = lab.jobs("running")
    lab.run("scontrol", "update", f"JobId={job['id']}", "EndTime=now")
    (point,) = site.finish(2)
    assert "that earlier runs suggested" in point["attempts"][0]["message"]
    assert lab.job(str(point["attempts"][1]["slurm_job_id"]))["TimeLimit"] == "08:00:00"


def test_a_label_goes_to_a_pool_that_can_run_it(site, lab):
    site.cluster["pools"]["b300"]["runners"].append("h200")
    update(lab, "h200-[1-2]", "DRAIN")
    site.start({"a": recipe([1, 2, 3])})
    assert [[attempt["pool"] for attempt in point["attempts"]] for point in site.finish(site.submit())] == [
        ["b300"]
    ] * 3


def test_an_arm_that_has_not_started_leaves_a_pool_whose_nodes_are_drained(site, lab):
    site.cluster["pools"]["b300"]["runners"].append("h200")
    site.command("sbatch", '[[ $* = *partition=h200* ]] && set -- --hold "$@"; exec /usr/bin/sbatch "$@"')
    site.start({"a": recipe([1, 2])})
    site.submit()
    until(lab.jobs)
    update(lab, "h200-[1-2]", "DRAIN")
    points = site.finish(1)
    assert [[attempt["pool"] for attempt in point["attempts"]] for point in points] == [["b300"], ["h200", "b300"]]


def test_max_gpus_caps_running_and_pending_jobs_together(site, lab):
    gate = site.folder / "gate"
    site.pool |= {"exclusive": False, "max-gpus": 6}
    site.start({"a": recipe(range(1, 6), tp=2), "large": recipe(tp=8)}, {"run": gated(gate) + RESULT})
    site.await_count(site.submit("a", canary="none"), "running", 3)
    assert len(lab.jobs()) == 3
    assert "is at its `max-gpus` of 6" in site.why(5)["reason"]
    assert "`max-gpus` is 6" in site.post("/v1/sweeps", 422, keys=["large"])["detail"]
    gate.touch()
    site.finish(1)


def test_hidden_nodes_are_unknown_and_stop_nothing(site, make_lab):
    site.use_slurm(make_lab("PrivateData=nodes,reservations"))
    site.start({"a": recipe()})
    site.finish(site.submit())
    assert site.pool_named("h200")["slurm_nodes"] is None


def test_a_nodes_check_waits_for_room_under_max_gpus(site, lab):
    gate = site.folder / "gate"
    site.pool["max-gpus"] = 8
    site.start({"a": recipe([1, 2])}, {"run": gated(gate) + RESULT})
    site.await_count(site.submit(canary="none"), "running")
    (idle,) = {"h200-1", "h200-2"} - set(site.points(1)[0]["attempts"][0]["nodes"])
    site.cli("admin", "quarantine", idle, "--for", "1ms")
    site.cli("admin", "priority", "1", "1")
    gate.touch()
    site.finish(1)
    first, check, second = (site.get(f"/v1/attempts/{number}") for number in (1, 2, 3))
    assert check["check"] == "node"
    assert first["ended_at"] <= check["created_at"] <= check["ended_at"] <= second["created_at"]


def test_a_start_behind_a_job_without_a_time_limit_is_unknown(site, lab):
    site.start({"a": recipe(runner="b300")})
    site.finish(site.submit())
    lab.run("sbatch", "--partition=b300", "--exclusive", "--time=0", "--output=/dev/null", "--wrap=sleep infinity")
    until(lambda: lab.jobs("running"))
    site.submit()
    until(lambda: site.get("/v1/sweeps/2/estimate")["start_at"] is None)
    assert (site.get("/v1/sweeps/2/estimate")["finish_at"], site.pool_named("b300")["expected_start_at"]) == (
        None,
        None,
    )
