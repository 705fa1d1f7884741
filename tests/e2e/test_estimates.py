"""What a sweep will cost and when it will run, its budget, and running only what has changed."""

import datetime
import sqlite3

import pytest
from harness import RESULT, gated, recipe, until


def pretend_each_run_took(site, minutes):
    with sqlite3.connect(site.state / "sweepd.db", timeout=30) as database:
        database.execute("UPDATE run_times SET usual_ms = ?1, longest_ms = ?1, startup_ms = 0", [minutes * 60_000])
        database.execute("UPDATE durations SET ms = ?", [minutes * 60_000])
    database.close()


def minutes_until(time):
    return (
        round((datetime.datetime.fromisoformat(time) - datetime.datetime.now(datetime.UTC)).total_seconds() / 600) * 10
    )


def estimate_of(site, *keys, **body):
    return site.post("/v1/sweeps", keys=keys, dry_run=True, **body)["estimate"]


def test_a_dry_run_counts_gpus_as_they_are_held(site):
    site.pool["exclusive"] = True
    site.start({"a": recipe([1, 2]), "new": recipe(tp=2)})
    unknown = estimate_of(site, "a")
    assert (unknown["gpu_hours"], unknown["finish_at"], unknown["points_without_history"]) == (None, None, 2)
    site.finish(site.submit("a"))
    pretend_each_run_took(site, 30)

    known = estimate_of(site, "a")
    assert (known["gpu_hours"], known["points_without_history"]) == (8, 0)
    assert (minutes_until(known["start_at"]), minutes_until(known["finish_at"])) == (0, 60)
    assert estimate_of(site, "a", repeats=3)["gpu_hours"] == 24
    mixed = estimate_of(site, "*")
    assert (mixed["gpu_hours"], mixed["finish_at"], mixed["points_without_history"]) == (8, None, 1)
    assert "estimate: 8.00 GPU-hours, start " in site.cli("submit", "a", "--dry-run").stdout
    site.cli("admin", "pause", "h200")
    assert estimate_of(site, "a") == {"gpu_hours": 8, "start_at": None, "finish_at": None, "points_without_history": 0}


def test_places_and_ends_follow_the_order_of_dispatch(site):
    gate = site.folder / "gate"
    gate.touch()
    site.start({"a": recipe([1, 2, 3, 4], tp=8), "b": recipe([5, 6], tp=8)}, {"run": gated(gate) + RESULT})
    site.finish(site.submit())
    pretend_each_run_took(site, 30)
    gate.unlink()
    site.await_count(site.submit("a", canary="none"), "running")
    site.submit("b", canary="none")

    queued = [point["id"] for sweep in (2, 3) for point in site.points(sweep) if point["state"] == "queued"]
    places = {point: site.why(point)["position"] for point in queued}
    assert sorted(places.values()) == [1, 2, 3, 4, 5]
    assert [minutes_until(site.why(point)["start_at"]) for point in sorted(places, key=places.get)] == [
        30,
        60,
        90,
        120,
        150,
    ]
    ends = [minutes_until(site.get(f"/v1/sweeps/{sweep}/estimate")["finish_at"]) for sweep in (2, 3)]
    assert ends == [180, 150]
    assert minutes_until(estimate_of(site, "b", priority=9)["finish_at"]) == 90

    gate.touch()
    started = {point["id"]: point["attempts"][0]["id"] for sweep in (2, 3) for point in site.finish(sweep)}
    assert sorted(queued, key=started.get) == sorted(queued, key=places.get)


def test_a_sweep_stops_at_its_budget_and_keeps_its_results(site):
    site.start({"a": recipe([1, 2, 3], tp=8)}, {"run": f"[ $CONC = 1 ] || {gated(site.folder / 'never')}{RESULT}"})
    done = site.cli("submit", "a", "--canary", "none", "--max-gpu-hours", "0.01", "--wait", code=1)
    assert "it has spent its budget of 0.01 GPU-hours" in done.stdout
    assert [point["state"] for point in site.points(1)] == ["succeeded", "cancelled", "cancelled"]
    site.await_quiet()
    until(lambda: site.sweep(1)["gpu_seconds"] >= 36, "the job's time to be charged")
    assert "--if-changed" in site.post("/v1/sweeps/1/retry", 409)["detail"]
    for budget in (0, -1, "much", 1e300):
        assert "max_gpu_hours" in site.post("/v1/sweeps", 400, keys=["a"], max_gpu_hours=budget)["detail"]


def test_if_changed_runs_only_what_has_no_recent_result(site):
    site.start({"a": recipe([1, 2]), "b": recipe()})
    site.finish(site.submit())
    site.commit({"a": recipe([1, 2, 3]), "b": recipe(image="test/engine:2")})
    planned = site.post("/v1/sweeps", keys=["*"], if_changed=True, dry_run=True)
    assert (planned["counts"]["reused"], [(p["key"], p["conc"]) for p in planned["points"]]) == (
        2,
        [("a", 3), ("b", 1)],
    )

    def states(*flags):
        site.cli("submit", "*", "--if-changed", "--wait", *flags)
        return [point["state"] for point in site.points(site.get("/v1/sweeps")["items"][0]["id"])]

    assert states() == ["reused", "reused", "succeeded", "succeeded"]
    assert states() == ["reused"] * 4
    assert [row["reused_from"]["sweep_id"] for row in site.results(3)] == [1, 1, 2, 2]
    assert states("--max-age", "1ms") == ["succeeded"] * 4
    assert states("--repeats", "2") == ["succeeded"] * 4
    site.pool["env"] = {"NCCL_ALGO": "ring"}
    site.write_config()
    site.cli("admin", "reload")
    assert states() == ["succeeded"] * 4


@pytest.mark.parametrize("body", [{"if_changed": True, "fresh": True}, {"max_age": "1d"}, {"hold": "5h"}, {"hold": 30}])
def test_a_contradictory_request_is_refused(site, body):
    site.start({"a": recipe()})
    assert next(iter(body)) in site.post("/v1/sweeps", 400, keys=["a"], **body)["detail"]


def test_the_cost_is_that_of_the_pool_that_will_run_it_and_falls_as_it_runs(site):
    gate = site.folder / "gate"
    gate.touch()
    site.cluster["pools"] = {"whole": site.pool | {"exclusive": True}, "shared": site.pool}
    site.start({"a": recipe()}, {"run": gated(gate) + RESULT})
    site.finish(site.submit())
    pretend_each_run_took(site, 30)
    site.cli("admin", "pause", "whole")
    assert estimate_of(site, "a")["gpu_hours"] == 0.5
    gate.unlink()
    site.await_count(site.submit(), "running")
    assert 0.4 < site.get("/v1/sweeps/2/estimate")["gpu_hours"] < 0.5
    assert "finite" in site.cli("submit", "a", "--max-gpu-hours", "nan", code=2).stderr
