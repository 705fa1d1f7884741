"""A pool, a job or a large sweep in trouble holds up no other."""

import csv
import json
import sqlite3
import threading
from pathlib import Path

import pytest
from harness import RESULT, processes_under, recipe, run, until


def test_a_drained_partition_backs_off_alone_and_says_why(site, lab):
    lab.run("scontrol", "update", "PartitionName=h200", "State=DRAIN")
    del site.config["poll-interval"]
    site.start({"a": recipe(range(1, 7)), "b": recipe(runner="b300")})
    site.submit("a", canary="none")
    site.finish(site.submit("b"))
    assert "partition not available" in site.pool_named("h200")["error"]
    assert site.pool_named("b300")["error"] is None
    assert all("partition not available" in site.get(f"/v1/points/{n}/why")["reason"] for n in range(1, 7))
    (refusal,) = (line for line in site.get("/metrics").splitlines() if line.startswith("sweepd_pool_refusal_info"))
    assert 'pool="h200"' in refusal
    assert "partition not available" in refusal
    site.config["poll-interval"] = "200ms"
    site.write_config()
    site.cli("admin", "reload")
    lab.run("scontrol", "update", "PartitionName=h200", "State=UP")
    assert [len(point["attempts"]) for point in site.finish(1)] == [1] * 6
    assert site.pool_named("h200")["error"] is None


def test_polls_a_cancel_and_an_urgent_point_come_between_slow_submissions(site, lab):
    calls = site.folder / "calls"
    site.command("sbatch", f'sleep 0.2; echo "$@" >>{calls}; exec /usr/bin/sbatch --hold "$@"')
    site.pool["nodes"] = 250
    site.start({"many": recipe(range(1, 201)), "one": recipe(tp=2)})
    site.submit("one")
    until(lab.jobs)
    site.submit("many", canary="none")
    until(lambda: len(lab.jobs()) > 2)
    site.post("/v1/sweeps/1/cancel")
    site.submit("one", priority=10)
    until(lambda: lab.jobs("cancelled") and "sweepd-3-" in calls.read_text())
    assert calls.read_text().count("sweepd-2-") < 100


def test_a_job_that_resists_scancel_spares_no_other(site, lab):
    resists = site.folder / "resists"
    site.command("sbatch", 'exec /usr/bin/sbatch --hold "$@"')
    site.command("scancel", f'[[ " $* " != *" $(cat {resists}) "* ]] && exec /usr/bin/scancel "$@"')
    site.pool["nodes"] = 8
    site.start({"a": recipe(range(1, 9))})
    site.submit(canary="none")
    until(lambda: len(lab.jobs()) == 8)
    first = min(int(job["id"]) for job in lab.jobs())
    resists.write_text(str(first))
    site.post("/v1/sweeps/1/cancel")
    until(lambda: [job["id"] for job in lab.jobs("pending")] == [str(first)])
    resists.write_text("none")
    until(lambda: not lab.jobs("pending"))


def test_a_job_whose_supervisors_are_killed_is_gone_before_its_retry(site):
    pid = site.folder / "pid"
    first = f"env -i setsid sleep 1000 & echo $! >{pid}.new; mv {pid}.new {pid}; wait"
    site.start(
        {"a": recipe()},
        {"run": f"[ -e {pid} ] || {{ {first}; }}\ngrep -qs sleep /proc/$(cat {pid})/cmdline && exit 1\n{RESULT}"},
    )
    site.submit()
    until(pid.exists)
    agents = processes_under(site.folder / "work/agents")
    run("kill", "-STOP", *agents)
    run("kill", "-KILL", *agents)
    assert [attempt["state"] for attempt in site.finish(1)[0]["attempts"]] == ["failed", "succeeded"]


def test_points_of_a_removed_pool_stay_in_the_queue_metrics(site):
    site.start({"a": recipe([1, 2])})
    site.cli("admin", "pause", "h200")
    site.submit()
    site.cluster["pools"] = {"other": {}}
    site.write_config()
    site.cli("admin", "reload")
    assert 'sweepd_queue_depth{cluster="",pool="h200",sku="h200"} 2' in site.get("/metrics")


def stored(site, table):
    with sqlite3.connect(site.state / "sweepd.db") as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_a_large_sweep_is_stored_cancelled_and_retried_whole(site):
    site.start({"a": recipe(range(1, 3001)), "b": recipe(range(1, 1501), tp=2), "misfit": recipe(tp=16)})
    site.cli("admin", "pause", "h200")
    assert "does not fit" in site.post("/v1/sweeps", 422, keys=["*"])["detail"]
    assert stored(site, "points") == 0

    sweep = site.submit("a", "b")
    assert site.sweep(sweep)["counts"]["queued"] == 4500
    first = site.get(f"/v1/sweeps/{sweep}/points?limit=1")["items"][0]["id"]
    codes = [site.get(f"/v1/points/{first + n}/why")["code"] for n in (0, 2998, 2999, 3000, 4499)]
    assert codes == ["canary", "canary", "paused", "canary", "paused"]
    site.cli("admin", "priority", sweep, 7)
    assert site.get(f"/v1/points/{first + 4499}")["priority"] == 7
    assert site.post(f"/v1/sweeps/{sweep}/cancel")["counts"]["cancelled"] == 4500
    assert site.post(f"/v1/sweeps/{sweep}/retry")["counts"]["queued"] == 4500


def test_a_crash_while_a_large_sweep_is_stored_leaves_nothing(site):
    site.start({"a": recipe(range(1, 100_001))})

    def submit():
        with pytest.raises(OSError):
            site.submit()

    sender = threading.Thread(target=submit)
    sender.start()
    until(lambda: stored(site, "points"))
    assert site.get("/v1/points")["items"] == site.get("/v1/sweeps")["items"] == []
    site.get("/v1/points/1", 404)
    site.kill()
    sender.join()
    site.start()
    assert stored(site, "points") == stored(site, "sweeps") == stored(site, "counts") == 0


def test_many_results_come_as_one_list_and_one_table(site):
    late = """[ $CONC != 250 ] || sed -i 's/{/{"p99_ttft_ms":5,/' "$RESULT_FILENAME.json"\n"""
    site.start({"a": recipe(range(1, 251))}, {"run": RESULT + late})
    site.finish(site.submit())
    assert [row["conc"] for row in site.results(1)] == list(range(1, 251))
    rows = list(csv.DictReader(site.results(1, "?format=csv").splitlines()))
    assert [row["p99_ttft"] for row in rows] == [""] * 249 + ["0.005"]


def test_a_secret_alters_no_result_and_a_link_is_read_inside_the_workspace_only(site):
    for name, value in {"org": "nvidia", "number": "1000", "key": "hush-hush"}.items():
        (site.folder / name).write_text(value)
    site.cluster["secrets"] = {"ORG": "org", "NUMBER": "number", "KEY": "key"}
    result = {
        "model_id": "nvidia/R1",
        "key": "hush-hush",
        "completed": 9,
        "total_output_tokens": 9000,
        "output_throughput": 1,
        "total_token_throughput": 1000,
    }
    Path(site.folder / "outside.json").write_text(json.dumps(result))
    targets = f'(none results/inside.json "$PWD/results/inside.json" {site.folder}/outside.json)'
    script = f'cp {site.folder}/outside.json results/inside.json; targets={targets}; ln -s "${{targets[CONC]}}" "$RESULT_FILENAME.json"'
    site.start({"a": recipe([1, 2, 3], model="nvidia/R1")}, {"run": script})
    assert [point["state"] for point in site.finish(site.submit(canary="none"), "failed")] == [
        "succeeded",
        "succeeded",
        "failed",
    ]
    assert [(row["model"], row["tput_per_gpu"], row.get("doubts")) for row in site.results(1)] == [
        ("nvidia/R1", 1000, None)
    ] * 2
    until(lambda: len(list(site.state.glob("attempts/?/outcome.json"))) == 3)
    assert run("grep", "-r", "hush-hush", site.state / "attempts", code=1).stdout == ""
