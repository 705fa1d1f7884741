"""A full disk loses nothing, and what grows is bounded."""

import sqlite3
from pathlib import Path

import pytest
from harness import RESULT, gated, recipe, run, until


def on_small_disk(site, folder, options="size=24m"):
    """Gives a function from a path to the same as the daemon sees it."""
    if run("unshare", "-rm", "true", code=None).returncode != 0:
        pytest.skip("a small disk needs a mount namespace")
    folder.mkdir()
    site.wrapper = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} tmpfs {folder} && exec "$@"', "sh"]
    return lambda path: Path(f"/proc/{site.process.pid}/root{path}")


def test_a_full_state_dir_keeps_its_backup_and_its_room(site):
    inside = on_small_disk(site, site.folder / "state")
    site.config["retention"] = {"interval": "100ms", "backups": 1}
    site.commit({"a": recipe()})
    site.start(launch={"run": f"head -c 30000000 /dev/zero >big.bin; {RESULT}"}, seen=inside)
    site.finish(site.submit())
    until(lambda: "state-dir has no room" in site.log())
    assert not list(inside(site.state).glob("attempts/*"))
    assert len(site.request("GET", "/v1/attempts/1/artifacts/artifacts/big.bin").body) == 30_000_000
    site.get("/readyz")
    good = inside(site.post("/v1/admin/backup")["path"])

    filler = inside(site.state / "filler")
    run("sh", "-c", f"cat /dev/zero >{filler}", code=1)
    for _ in range(7):
        site.post("/v1/admin/backup", 503)
    site.commit({"a": recipe([2])})
    assert "full" in site.post("/v1/sweeps", 503, keys=["a"])["detail"]
    site.get("/readyz", 503)
    assert list(good.parent.iterdir()) == [good]
    filler.unlink()
    site.finish(site.submit())


def test_only_sound_backups_count_and_one_is_taken_by_the_clock(site):
    site.config["retention"] = {"interval": "100ms", "backups": 1}
    site.start({"a": recipe()})
    site.finish(site.submit())
    good = Path(site.cli("admin", "backup").stdout.strip())
    torn, empty = good.with_name("sweepd-2999-torn.db"), good.with_name("sweepd-2999-void.db")
    torn.write_bytes(good.read_bytes()[:9000])
    empty.touch()
    until(lambda: not empty.exists())
    torn.unlink()
    assert good.exists()

    site.config["retention"]["backup-interval"] = "200ms"
    site.write_config()
    site.cli("admin", "reload")
    until(lambda: not good.exists())
    site.stop()
    assert sqlite3.connect(max(good.parent.glob("*.db"))).execute("SELECT state FROM sweeps").fetchall() == [
        ("succeeded",)
    ]


def test_what_was_measured_after_a_backup_is_not_run_again(site):
    gate, runs = site.folder / "gate", site.folder / "runs"
    site.pool["gpus-per-node"] = 1
    site.start({"a": recipe([1, 2, 3])}, {"run": f"{gated(gate)}echo $CONC >>{runs}; {RESULT}"})
    site.await_count(site.submit(canary="none"), "running")
    backup = site.cli("admin", "backup").stdout.strip()
    gate.touch()
    site.finish(1)
    rows = site.results(1)
    until(lambda: not list(site.folder.glob("work/attempts/*")))
    site.stop()
    site.cli("admin", "restore", backup)
    site.start()
    points = site.finish(1)
    assert site.results(1) == rows
    assert runs.read_text().split() == ["1", "2", "3"]
    assert [[attempt["id"] for attempt in point["attempts"]] for point in points] == [[1], [2], [3]]


def test_a_restore_collects_jobs_that_ended_while_the_daemon_was_down(site):
    runs, gate = site.folder / "runs", site.folder / "gate"
    site.start({"a": recipe([1, 2])}, {"run": f"echo $CONC >>{runs}\n{gated(gate)}{RESULT}"})
    site.cli("admin", "pause", "h200")
    site.submit(canary="none")
    site.cli("admin", "backup")
    site.cli("admin", "resume", "h200")
    site.await_count(1, "running", 2)
    site.stop()
    gate.touch()
    site.await_quiet()
    site.cli("admin", "restore", *site.state.glob("backups/*.db"))
    site.start()
    site.finish(1)
    assert sorted(runs.read_text().split()) == ["1", "2"]


def test_a_restored_sweep_gets_its_files_from_git_again(site):
    site.config["retention"] = {"interval": "100ms"}
    site.start({"a": recipe()})
    site.cli("admin", "pause", "h200")
    site.submit()
    backup = site.cli("admin", "backup").stdout.strip()
    site.cli("cancel", 1)
    until(lambda: not list(site.state.glob("revisions/*")))
    site.stop()
    site.cli("admin", "restore", backup)
    site.start()
    site.cli("admin", "resume", "h200")
    site.finish(1)


def test_a_restored_sweep_whose_commit_git_lacks_is_cancelled_at_its_first_job(site):
    site.config["retention"] = {"interval": "100ms"}
    site.pool["gpus-per-node"] = 1
    site.start({"a": recipe(list(range(1, 21))), "b": recipe()})
    site.cli("admin", "pause", "h200")
    site.commit(files={"README.md": "a commit that is dropped"})
    site.submit("a", canary="none", priority=10)
    backup = site.cli("admin", "backup").stdout.strip()
    site.cli("cancel", 1)
    until(lambda: not list(site.state.glob("revisions/*")))
    site.stop()
    site.git("reset", "-q", "--hard", "HEAD^")
    site.git("reflog", "expire", "--expire=now", "--all")
    site.git("gc", "-q", "--prune=now")
    site.cli("admin", "restore", backup)
    site.start()
    assert "the files of sweep 1 are no longer kept" in site.log()
    site.cli("admin", "resume", "h200")
    site.finish(site.submit("b"))
    assert sum(len(point["attempts"]) for point in site.finish(1, "cancelled")) < 5
    assert site.sweep(1)["reason"] == "its files are no longer kept; submit a new sweep"
    assert "no longer kept" in site.cli("retry", 1, code=1).stderr


def test_a_restore_stops_and_tidies_the_jobs_of_the_sweeps_that_it_loses(site):
    site.pool["gpus-per-node"] = 1
    site.start({"a": recipe([1]), "b": recipe([2])}, {"run": f"[ $CONC = 2 ] || sleep 600\n{RESULT}"})
    backup = site.cli("admin", "backup").stdout.strip()
    site.await_count(site.submit("a"), "running")
    site.stop()
    site.cli("admin", "restore", backup)
    site.start()
    site.finish(site.submit("b"))
    until(lambda: site.get("/v1/attempts/1")["state"] == "cancelled")
    until(lambda: not list(site.folder.glob("work/attempts/*")))


def test_a_flood_of_output_is_cut_and_keeps_its_end(site):
    flood = "yes $(printf %4000s | tr ' ' x) | head -c 100000000; echo; echo the end"
    site.start({"a": recipe()}, {"run": f"{flood}; {RESULT}"})
    log = site.log_of(site.finish(site.submit())[0])
    assert len(log) < 72_000_000
    assert "bytes are left out here" in log
    assert "the end" in log[-200:]


def test_cancelled_revisions_are_not_kept_and_can_still_be_retried(site):
    site.config["retention"] = {"interval": "100ms"}
    site.start({"a": recipe()})
    site.cli("admin", "pause", "h200")
    for number in range(3):
        site.commit(files={"number": str(number)})
        site.post(f"/v1/sweeps/{site.submit()}/cancel")
    until(lambda: not list(site.state.glob("revisions/*")))
    site.cli("admin", "resume", "h200")
    site.cli("retry", 1, "--wait")


def test_a_read_only_work_dir_shows_and_fails_no_point(site):
    on_small_disk(site, site.folder / "work", "ro")
    site.start({"a": recipe()})
    assert "Read-only" in until(lambda: site.get("/v1/pools")["items"][0]["error"])
    site.submit()
    assert "Read-only" in site.get("/v1/points/1/why")["reason"]
    run(
        "nsenter",
        "-t",
        site.process.pid,
        "-U",
        "-m",
        "--preserve-credentials",
        "mount",
        "-o",
        "remount,rw",
        site.folder / "work",
    )
    site.finish(1)
