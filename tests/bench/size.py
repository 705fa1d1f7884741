"""Large sweeps, results and audiences, all through HTTP. Run with Debian's python3."""

import concurrent.futures
import re
import sqlite3
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from speed import RESULT, Site, recipe, run, running, until

SHAPES = {
    "100 arms": lambda count: {f"r{n}": recipe(range(1, count // 100 + 1), model=f"test/m{n}") for n in range(100)},
    "one arm": lambda count: {"r": recipe(range(1, count + 1))},
}


def peak_megabytes(site: Site) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{site.process.pid}/status").read_text())[0]) / 1000


def timed(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start


def slowest_during(work: Callable[[], object], call: Callable[[], object]) -> tuple[float, float]:
    """The seconds that `work` takes, and the milliseconds of the slowest `call` meanwhile."""
    slowest = 0.0
    with concurrent.futures.ThreadPoolExecutor() as threads:
        working = threads.submit(timed, work)
        while not working.done():
            slowest = max(slowest, timed(call))
            time.sleep(0.02)
        return working.result(), slowest * 1000


def write(site: Site) -> None:
    assert site.request("POST", "/v1/admin/tokens", {"name": "t", "role": "viewer"}, validate=False).status == 201


def curl(site: Site, path: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(["curl", "-sfN", "-o/dev/null", f"-HAuthorization: Bearer {site.token}", site.url + path])


def read_results(site: Site) -> None:
    readers = [curl(site, f"/v1/sweeps/1/results?format={form}") for form in ("json", "csv") * 12]
    assert [reader.wait() for reader in readers] == [0] * 24


def large_sweep(shape: str) -> None:
    with running(slurm=False) as (site, _):
        site.start(SHAPES[shape](100_000))
        site.cli("admin", "pause", "h200")
        seconds, waited = slowest_during(site.submit, lambda: write(site))
        read_results(site)
        print(
            f"{shape}: submitted in {seconds:.2f} s, a write waited {waited:.0f} ms, peak {peak_megabytes(site):.0f} MB"
        )
        seconds, waited = slowest_during(lambda: site.post("/v1/sweeps/1/cancel"), lambda: write(site))
        print(f"{shape}: cancelled in {seconds:.2f} s, a write waited {waited:.0f} ms")

        site.submit()
        listeners = [curl(site, "/v1/events") for _ in range(200)]
        until(lambda: len(list(Path(f"/proc/{site.process.pid}/fd").iterdir())) > 200)

        def cancel() -> None:
            site.post("/v1/sweeps/2/cancel")
            time.sleep(3)

        _, waited = slowest_during(cancel, lambda: site.request("GET", "/healthz", validate=False))
        print(f"{shape}: /healthz took {waited:.0f} ms beside 200 event clients")
        for listener in listeners:
            listener.kill()
            listener.wait()


def large_push(canary: str) -> None:
    """The sweep replaces one of its pull request, and takes over its results and running jobs."""
    with running(slurm=False) as (site, _):
        site.start(SHAPES["100 arms"](100_000), {"run": f"sleep 2\n{RESULT}"})
        first = site.submit(pr=1, canary=canary)
        until(lambda: site.sweep(first)["counts"]["succeeded"] >= 16)
        seconds, waited = slowest_during(lambda: site.submit(pr=1, canary=canary), lambda: write(site))
        print(
            f"a push with canary {canary}: submitted in {seconds:.2f} s, a write waited {waited:.0f} ms,"
            f" peak {peak_megabytes(site):.0f} MB"
        )


def large_verdict(what: str, command: str, **request: object) -> None:
    """One point's end decides about all the others."""
    with running(slurm=False) as (site, _):
        site.start(SHAPES["100 arms"](100_000), {"run": f"sleep 2\n{command}"})
        sweep = site.submit(**request)

        def has_spread() -> bool:
            counts = site.sweep(sweep)["counts"]
            return counts["queued"] == 0 or counts["succeeded"] > 50

        _, waited = slowest_during(lambda: until(has_spread), lambda: write(site))
        print(f"{what}: a write waited {waited:.0f} ms, peak {peak_megabytes(site):.0f} MB")


def many_results() -> None:
    """One point is measured, and its result is copied to the others in the database."""
    with running(slurm=False) as (site, _):
        latencies = "".join(
            f'"{s}_{m}_ms":1.2345,' for s in ("mean", "std", "p90", "p99") for m in ("ttft", "tpot", "itl", "e2el")
        )
        site.start(SHAPES["100 arms"](20_000), {"run": RESULT.replace("{", "{" + latencies, 1)})
        site.await_count(site.submit(), "succeeded")
        site.stop()
        with sqlite3.connect(site.state / "sweepd.db") as database:
            database.execute(
                "UPDATE points SET state = 'succeeded', attempt_id = (SELECT min(attempt_id) FROM results)"
            )
        database.close()
        site.start()
        seconds = timed(lambda: read_results(site))
        print(f"20,000 results, read 24 times at once in {seconds:.1f} s: peak {peak_megabytes(site):.0f} MB")


def large_results() -> None:
    with running(slurm=False) as (site, _):
        file = site.folder / "result.json"
        run("bash", "-c", RESULT, env={"RESULT_FILENAME": str(file.with_suffix(""))})
        file.write_text(file.read_text().replace("{", '{"itls":[' + "0.0123456789012345," * 3_256_000 + "0],"))
        site.start({"a": recipe(range(1, 9))}, {"run": f'cp {file} "$RESULT_FILENAME.json"'})
        site.submit(canary="none")
        seconds, waited = slowest_during(lambda: site.finish(1), lambda: write(site))
        print(
            f"eight results of {file.stat().st_size / 2**20:.0f} MiB in {seconds:.1f} s: a write waited {waited:.0f} ms"
        )


if __name__ == "__main__":
    for name in SHAPES:
        large_sweep(name)
    large_push("ready")
    large_push("passed")
    large_verdict("the sweep's canary passes", RESULT, canary="passed")
    large_verdict("fail-fast skips all", "echo 'torch.OutOfMemoryError: CUDA out of memory'; exit 1", fail_fast=True)
    many_results()
    large_results()
