"""Benchmarks beside their peers. Run with Debian's python3; docs/performance.md has the commands."""

import argparse
import contextlib
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN, INFERENCEX, RESULT, Lab, Site, recipe, run, served, until

TWO_SECONDS = f"sleep 2\n{RESULT}"
SUBMITIT = """import subprocess, sys, submitit
executor = submitit.SlurmExecutor("jobs")
executor.update_parameters(partition="h200", gres="gpu:h200:1", time=5, cpus_per_gpu=2, mem_per_gpu="7G")
executor.map_array(subprocess.run, [["bash", sys.argv[1]]] * 200)
"""


@contextlib.contextmanager
def running(slurm: bool) -> Iterator[tuple[Site, Lab]]:
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        site = Site(Path(name) / "site")
        lab = Lab(Path(name) / "lab")
        if slurm:
            site.use_slurm(lab, exclusive=False)
        try:
            yield site, lab
        finally:
            site.close()
            lab.control("down")


def cost(command: list[str], cwd: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.monotonic()
        subprocess.run(
            ["/usr/bin/time", "-f%M", "-o", usage.name, *command], cwd=cwd, stdout=subprocess.DEVNULL, check=True
        )
        return time.monotonic() - start, int(usage.read()) / 1024


def medians(commands: list[list[str]], cwd: Path) -> list[tuple[float, float]]:
    rounds = [[cost(command, cwd) for command in commands] for _ in range(7)]
    return [(statistics.median(s for s, _ in runs), statistics.median(m for _, m in runs)) for runs in zip(*rounds)]


def plan(peer: str) -> None:
    """The whole matrix beside InferenceX's generator, and ten times that input."""
    repo = INFERENCEX / "repo"
    files = ["configs/nvidia-master.yaml", "configs/amd-master.yaml"]
    ours = [str(BIN / "sweepd"), "plan", "full-sweep", "--config-files"]
    with tempfile.TemporaryDirectory() as folder:
        tenfold = [str(Path(folder) / Path(file).name) for file in files]
        for file, copy in zip(files, tenfold):
            text = (repo / file).read_text()
            Path(copy).write_text("\n".join(re.sub(r"^(\w)", rf"c{n}-\1", text, flags=re.MULTILINE) for n in range(10)))
        one, theirs, ten = medians(
            [ours + files, [*shlex.split(peer), "full-sweep", "--config-files", *files], ours + tenfold], repo
        )
    print(f"sweepd {one[0]:.3f} s, peer {theirs[0]:.3f} s: {theirs[0] / one[0]:.1f} times faster")
    print(f"ten times the input: {ten[0] / one[0]:.1f} times the time, {ten[1] / one[1]:.1f} times the memory")


def until_results(folder: Path) -> None:
    until(lambda: len(list(folder.glob("result-*.json"))) == 200, seconds=600)


def dispatch(submitit_python: str = "") -> None:
    """200 one-GPU points of two seconds, beside an sbatch loop and submitit."""
    ratios = []
    with running(slurm=True) as (site, lab):
        site.config["poll-interval"] = "1s"
        site.start({"a": recipe(range(1, 201))}, {"run": TWO_SECONDS})
        # Slurm schedules at two moments of each second, whose drift moves either side by up to a fifth.
        for pair in range(15):
            folder = site.folder / f"loop{pair}"
            folder.mkdir()
            (folder / "job").write_text(f"#!/bin/bash\nRESULT_FILENAME=result-$SLURM_JOB_ID\n{TWO_SECONDS}")
            start = time.monotonic()
            run(
                "bash",
                "-c",
                "for _ in {1..200}; do sbatch -p h200 --gres=gpu:h200:1 --cpus-per-gpu=2 --mem-per-gpu=7G job; done",
                cwd=folder,
                env=lab.env,
            )
            until_results(folder)
            loop = time.monotonic() - start
            until(lambda: not lab.jobs("running,completing"))
            start = time.monotonic()
            sweep = site.submit(canary="none")
            until(
                lambda sweep=sweep: (
                    '"ended_at":null' not in site.request("GET", f"/v1/sweeps/{sweep}", validate=False).text
                ),
                seconds=600,
            )
            ours = time.monotonic() - start
            site.finish(sweep)
            ratios.append(ours / loop)
            print(f"loop {loop:.1f} s, sweepd {ours:.1f} s: {ratios[-1]:.3f}", flush=True)
        print(f"median ratio {statistics.median(ratios):.3f}, mean {statistics.mean(ratios):.3f}")
        if submitit_python:
            folder = site.folder / "submitit"
            folder.mkdir()
            start = time.monotonic()
            run(submitit_python, "-c", SUBMITIT, site.folder / "loop0/job", cwd=folder, env=lab.env)
            until_results(folder)
            print(f"submitit {time.monotonic() - start:.1f} s")


def polls(_: str) -> None:
    """Requests that the controller counts for each poll, with 10 and with 1,000 jobs active."""

    def counted(site: Site, lab: Lab) -> tuple[int, int]:
        requests = sum(
            int(n)
            for name, n in re.findall(r"(REQUEST_\w+) +\( *\d+\) count:(\d+)", lab.run("sdiag"))
            if "STATS" not in name
        )
        return requests, int(re.findall(r'duration_seconds_count{[^}]*"poll"} (\d+)', site.get("/metrics"))[0])

    for jobs in (10, 1000):
        with running(slurm=True) as (site, lab):
            site.pool["nodes"] = 125
            site.config["poll-interval"] = "1s"
            lab.run("scontrol", "update", "partition=h200", "state=down")
            site.start({"a": recipe(range(1, jobs + 1))})
            site.submit(canary="none")
            until(lambda lab=lab, jobs=jobs: len(lab.jobs()) == jobs, seconds=300)
            before = counted(site, lab)
            time.sleep(15)
            after = counted(site, lab)
            print(f"{jobs} jobs: {after[0] - before[0]} requests in {after[1] - before[1]} polls")


def http(_: str) -> None:
    """A sweep's status under wrk while it runs, beside /healthz."""
    with running(slurm=False) as (site, _lab):
        site.config["limits"] = {"requests-per-second": 1_000_000}
        site.start({"a": recipe(range(1, 201))}, {"run": TWO_SECONDS})
        site.await_count(site.submit(canary="none"), "running")
        rates: dict[str, list[float]] = {"/healthz": [], "/v1/sweeps/1": []}
        for path in list(rates) * 3:
            printed = run(
                "wrk", "-t1", "-c16", "-d4s", "-H", f"Authorization: Bearer {site.token}", site.url + path
            ).stdout
            assert "Non-2xx" not in printed
            rates[path].append(float(re.findall(r"Requests/sec: +([\d.]+)", printed)[0]))
        assert site.sweep(1)["state"] == "running"
        health, status = map(statistics.median, rates.values())
        print(f"/healthz {health:.0f}/s, status {status:.0f}/s: {status / health:.2f}")


def agent(_: str) -> None:
    """CPU and memory of all of the agent's processes during measurement."""

    def total(pids: list[int], file: str, pattern: str) -> int:
        return sum(
            int(n) for pid in pids for n in re.findall(pattern, Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
        )

    def ticks(pids: list[int]) -> int:
        return sum(int(n) for pid in pids for n in Path(f"/proc/{pid}/stat").read_text().split()[13:15])

    with running(slurm=False) as (site, _lab):
        site.start({"a": recipe([8])}, served(ready={"stall": "15m"}, run="sweepd-sim bench --requests 1000000"))
        site.await_count(site.submit(), "running")
        agents = [int(pid) for pid in run("pgrep", "-f", f"{site.folder}/work/agents").stdout.split()]
        before = ticks(agents)
        time.sleep(30)
        share = (ticks(agents) - before) / os.sysconf("SC_CLK_TCK") / 30
        megabytes = total(agents, "status", r"^VmRSS:\s+(\d+)") / 1024
        print(f"{len(agents)} processes: {share:.2%} of a core, {megabytes:.1f} MB")


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (plan, dispatch, polls, http, agent)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument(
        "peer", nargs="?", default="", help="plan: the generator's command; dispatch: a Python with submitit"
    )
    arguments = parser.parse_args()
    benchmarks[arguments.benchmark](arguments.peer)
