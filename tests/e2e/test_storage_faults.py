"""A work-dir that cannot be read, is full or hangs loses no work."""

import os
import signal
import time
from pathlib import Path

import pytest
from harness import RESULT, gated, processes_under, recipe, run, until


@pytest.fixture
def bound_site(site):
    """Its daemon and jobs are bound by file modes, even when the tests run as root."""
    if os.getuid() == 0:
        site.wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    return site


def folder_of(site, attempt=1):
    return site.folder / "work/attempts" / site.get(f"/v1/attempts/{attempt}")["job_name"]


def start_gated(site, command=RESULT, **launch):
    """Gives the folder of a job that runs, and the file that lets it go on."""
    gate = site.folder / "gate"
    site.start({"a": recipe()}, {"run": gated(gate) + command, **launch})
    site.await_count(site.submit(), "running")
    return folder_of(site), gate


def finish_unwatched(site, gate):
    site.stop()
    gate.touch()
    site.await_quiet()


def count_polls(site):
    lines = site.get("/metrics").splitlines()
    return sum(int(line.split()[-1]) for line in lines if "duration_seconds_count" in line and '"poll"' in line)


def await_polls(site, count=3):
    before = count_polls(site)
    until(lambda: count_polls(site) >= before + count, "more polls")


@pytest.mark.parametrize("unreadable", ["claim", "outcome.json", "results/0", "results/0/1/*.json"])
def test_a_file_that_cannot_be_read_is_judged_at_a_later_poll(bound_site, unreadable):
    site = bound_site
    folder, gate = start_gated(site)
    finish_unwatched(site, gate)
    (path,) = folder.glob(unreadable)
    path.chmod(0)
    site.start()
    await_polls(site)
    assert "cannot be read" in (site.points(1)[0]["reason"] or "")
    path.chmod(0o700)
    assert len(site.finish(1)[0]["attempts"]) == 1


def test_a_job_whose_folder_cannot_be_read_can_be_cancelled(bound_site):
    site = bound_site
    folder, _ = start_gated(site)
    folder.chmod(0)
    site.post("/v1/sweeps/1/cancel")
    site.await_quiet()
    folder.chmod(0o700)
    until(lambda: site.get("/v1/attempts/1")["state"] == "cancelled")


@pytest.mark.parametrize("unreadable", ["job.log", "artifacts"])
def test_a_folder_stays_until_its_copy_is_whole(bound_site, unreadable):
    site = bound_site
    folder, gate = start_gated(site, f"echo measured | tee server.log; {RESULT}")
    finish_unwatched(site, gate)
    (folder / unreadable).chmod(0)
    site.start()
    site.finish(1)
    until(lambda: "cannot be tidied" in site.log() or not folder.exists(), "a try at the copy")
    assert folder.exists()
    (folder / unreadable).chmod(0o700)
    until(lambda: not folder.exists(), "the folder to go")
    assert "measured" in site.get("/v1/attempts/1/log")
    assert "measured" in site.get("/v1/attempts/1/artifacts/artifacts/server.log")


def test_a_folder_that_cannot_be_deleted_is_not_forgotten(bound_site):
    site = bound_site
    folder, gate = start_gated(site)
    folder.parent.chmod(0o500)
    gate.touch()
    site.finish(1)
    until((site.state / "attempts/1/spec.json").exists)
    await_polls(site)
    folder.parent.chmod(0o700)
    until(lambda: not folder.exists(), "the folder to go", 20)


def padded_result(mebibytes):
    return RESULT + f'head -c {mebibytes}M /dev/zero | tr "\\0" " " >>"$RESULT_FILENAME.json"'


def test_a_large_result_is_kept_whole(site):
    site.start({"a": recipe()}, {"run": padded_result(70)})
    site.finish(site.submit())
    until(lambda: not folder_of(site).exists())
    (result,) = (site.state / "attempts/1/results").rglob("*.json")
    assert result.stat().st_size > 70 << 20


def test_a_result_past_the_limit_fails_with_its_size(site):
    site.start({"a": recipe()}, {"run": f'{RESULT}truncate -s 300M "$RESULT_FILENAME.json"'})
    assert "300 MiB" in site.finish(site.submit(), "failed")[0]["reason"]


def test_a_full_work_dir_is_polled_and_freed(site):
    if run("unshare", "-rm", "true", code=None).returncode != 0:
        pytest.skip("a small disk needs a mount namespace")
    work = site.folder / "work"
    work.mkdir()
    site.wrapper = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size=20m tmpfs {work} && exec "$@"', "sh"]
    site.pool["runner-names"] = ["lab_1"]
    folder, _ = start_gated(site, **{"submits-jobs": True})
    inside = Path(f"/proc/{site.process.pid}/root{folder}")
    until((inside / "jobs.json").exists)
    # The daemon would write this file again at its next poll.
    site.process.send_signal(signal.SIGSTOP)
    (inside / "jobs.json").unlink()
    run("sh", "-c", f"cat /dev/zero >{inside}/workspace/filler", code=1)
    site.process.send_signal(signal.SIGCONT)
    await_polls(site)
    assert site.get("/v1/pools")["items"][0]["cluster_error"] is None
    site.post("/v1/sweeps/1/cancel")
    until(lambda: not inside.exists(), "the folder to go", 30)
    (site.folder / "gate").touch()
    site.finish(site.submit())


def test_a_work_dir_that_hangs_does_not_hold_up_a_shutdown(site):
    folder, _ = start_gated(site)
    # Opening a pipe without a writer blocks, as a file on a lost NFS server does.
    os.mkfifo(folder / "pipe")
    (folder / "pipe").replace(folder / "claim")
    until(lambda: has_reader(folder / "claim"), "a poll to hang")
    site.stop()


def has_reader(pipe):
    """It leaves a writer open, so that the reader goes on waiting."""
    try:
        os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    return True


def test_log_reads_that_hang_hold_up_no_command(site, sshd):
    access, *_ = sshd({})
    site.cluster.update({**access, "work-dir": str(site.folder / "work")})
    folder, gate = start_gated(site)
    (agent,) = (site.folder / "work/agents").glob("*/sweepd-agent")
    hung = site.folder / "hung"
    hung.mkdir()
    agent.rename(agent.with_suffix(".real"))
    agent.write_text(f'#!/bin/sh\ntouch {hung}/$$\n{gated(gate)}exec "$0.real" "$@"\n')
    agent.chmod(0o755)
    readers = [site.connect() for _ in range(40)]
    for reader in readers:
        reader.request("GET", "/v1/attempts/1/log", headers={"Authorization": f"Bearer {site.token}"})
    until(lambda: len(list(hung.iterdir())) > 10, "the reads to hang")
    command = site.connect()
    command.timeout = 30
    command.request("POST", "/v1/admin/pools/h200/pause", headers={"Authorization": f"Bearer {site.token}"})
    assert command.getresponse().status == 200
    gate.touch()
    site.finish(1)
    until(lambda: not processes_under(folder))


def test_no_agent_is_pruned_while_a_job_may_need_it(site):
    _, gate = start_gated(site, process="true")
    site.stop()
    long_ago = time.time() - 30 * 86400
    (agent,) = (site.folder / "work/agents").iterdir()
    os.utime(agent, (long_ago, long_ago))
    site.config["retention"] = {"interval": "200ms"}
    site.start()
    for name in ("pruned-first", "pruned-by-the-next-pass"):
        stale = site.folder / "work/revisions" / name
        stale.mkdir()
        os.utime(stale, (long_ago, long_ago))
        until(lambda stale=stale: not stale.exists(), "a pass of retention")
    assert agent.exists()
    gate.touch()
    assert len(site.finish(1)[0]["attempts"]) == 1
