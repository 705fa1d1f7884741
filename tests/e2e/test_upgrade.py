"""The released daemon is replaced while its jobs run. SWEEPD_RELEASED_BIN names the folder of its programs."""

import os
from pathlib import Path

import pytest
from harness import BIN, gated, recipe, served

RELEASED = os.environ.get("SWEEPD_RELEASED_BIN")


@pytest.mark.skipif(not RELEASED, reason="set SWEEPD_RELEASED_BIN to the programs of a released sweepd")
@pytest.mark.parametrize("backend", ["slurm", "local"])
def test_running_jobs_are_adopted_and_results_reused(site, request, backend):
    if backend == "slurm":
        request.getfixturevalue("lab")
    site.pool.update({"exclusive": True, "nodes": 2})
    gate = site.folder / "gate"
    site.programs = Path(RELEASED)
    site.start({"a": recipe(range(1, 8))}, served(run=f"[ $CONC -lt 3 ] || {gated(gate)}sweepd-sim bench"))
    site.submit(pr=7, canary="none")
    site.await_count(1, "succeeded", 2)
    site.await_count(1, "running", 2)
    started = {attempt["job_name"] for point in site.points(1) for attempt in point["attempts"]}
    site.stop()

    site.programs = BIN
    site.start()
    gate.touch()
    points = site.finish(1)
    assert all(len(point["attempts"]) == 1 for point in points)
    assert started < {point["attempts"][0]["job_name"] for point in points}
    reused = site.post("/v1/reuse-sweep-run", pr=7, ref="HEAD")
    assert (reused["state"], reused["coverage"]["identical"], reused["gaps"]) == ("succeeded", 7, [])
