"""What users and their stored data rely on, pinned with the release at d8d8eae.

A released format never changes. To pin something new, run these tests with SWEEPD_RECORD=1.
"""

import json
import os
import re
import socket
import sqlite3
from pathlib import Path

import pytest
import yaml
from harness import DATA, RESULT, Site, gated, recipe, run, served, until

EXPECTED = Path(__file__).parent / "expected"
FIXED_DATES = {f"GIT_{who}_DATE": "2026-08-22T00:00:00Z" for who in ("AUTHOR", "COMMITTER")}
# Numbers that differ from run to run. Whether one is zero still counts, since zero means none.
VARYING_NUMBERS = re.compile(r"(.*_at|at|.*At|.*gpu_ms|ms|beat|kept_bytes|not_before|until|gpu_seconds.*)")
VARYING_TEXT = [
    (r"sweepd-(\d+)-[0-9a-f]{16}", r"sweepd-\1-TOKEN"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "0000-00-00T00:00:00.000Z"),
    (r'("devicePool": ?")[0-9a-f]{16}', r"\1DIGEST"),
    (r'("job": ?")\d+', r"\1PID"),
    (rf"\b{re.escape(socket.gethostname())}\b(?=\"|$)", "HOST"),
]
RUNNERS = """
labels: {"cluster:h200-dgxc": [a], "cluster:b300-dsxe": [b], "cluster:gb300-nv": [c]}
clusters:
  h200-dgxc: &eight {gpus-per-node: 8, available-cpu-dram-mib: 1471356, scheduler: slurm}
  b300-dsxe: *eight
  gb300-nv: {<<: *eight, gpus-per-node: 4, available-cpu-dram-mib: 920000}
"""


def masked(value, key=""):
    if isinstance(value, dict):
        return {name: masked(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [masked(item, key) for item in value]
    if key == "port":
        return "ANY"
    if isinstance(value, int | float) and value > 0 and VARYING_NUMBERS.fullmatch(key):
        return "POSITIVE"
    return value


def assert_pinned(name, value, site=None):
    text = value if isinstance(value, str) else json.dumps(masked(value), indent=1) + "\n"
    if site is not None:
        text = text.replace(str(site.folder), "/SITE")
    for pattern, replacement in VARYING_TEXT:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    if os.environ.get("SWEEPD_RECORD"):
        (EXPECTED / name).write_text(text)
    assert text.splitlines() == (EXPECTED / name).read_text().splitlines()


def commit(site, recipes=None, files=None):
    """A commit whose id is the same in every run."""
    site.commit(recipes, files)
    run("git", "-C", site.repo, "commit", "-q", "--amend", "--reset-author", "--no-edit", env=FIXED_DATES)


def rows(site, query):
    """JSON columns are parsed, so that their keys show, in their order."""

    def parsed(cell):
        return json.loads(cell) if isinstance(cell, str) and cell.startswith(("{", "[")) else cell

    database = sqlite3.connect(site.state / "sweepd.db")
    database.row_factory = sqlite3.Row
    found = [{name: parsed(cell) for name, cell in dict(row).items()} for row in database.execute(query)]
    database.close()
    return found


def transcript(site, commands):
    text = ""
    for command in commands:
        done = site.cli(*command.split(), code=None)
        text += f"$ sweepd {command}\n{done.stdout}{done.stderr}[exit {done.returncode}]\n"
    return text


@pytest.fixture
def fleet(site):
    """The reference recipes, on pools and launches that use most settings."""
    server = {"name": "server", "command": "serve", "ready": {"path": "/health", "completion": True}}
    workers = [
        {"name": role, "role": role, "command": role, "ports": ["side"], "ready": {"stall": "5m"}}
        for role in ("prefill", "decode", "worker")
    ]
    router = {
        "name": "router",
        "command": "route",
        "after": ["prefill", "decode", "worker"],
        "ready": {"path": "/health"},
    }
    site.use_slurm(type("NoLab", (), {"env": {"SLURM_CONF": "/dev/null"}}), nodes=16, account="bench", qos="high")
    site.pool.update({"container": "pyxis", "mounts": ["/data"], "models": ["/models"], "exclude": "h200-[8-9]"})
    site.config["launches"] = [
        {"name": "split", "match": {"multinode": True}, "services": [*workers, router], "run": "bench"},
        {"name": "shared", "match": {"framework": "sglang"}, "share-server": True, "services": [server], "run": "go"},
        {
            "name": "plain",
            "inputs": ["*.sh"],
            "env": {"A": "1"},
            "preflight": "true",
            "services": [server],
            "run": "go",
        },
    ]
    files = {
        "configs/test-master.yaml": (DATA / "reference-recipes.yaml").read_text(),
        "configs/runners.yaml": RUNNERS,
        "lib.sh": "true\n",
    }
    site.config["rules"] = "2026-08"
    commit(site, files=files)
    site.write_config()
    return site


def test_identities(fleet):
    fleet.start()
    fleet.cli("admin", "pause", "lab", "--cluster")
    fleet.submit(canary="passed")
    fleet.submit("*-disagg", labels=["agentx-fast"], evals="none")
    columns = "key, kind, conc, arm, bucket, digest, identity, launch, lane, gpus, nodes, canary_rank, held, plan"
    points = rows(fleet, f"SELECT {columns} FROM points ORDER BY id")
    assert_pinned("identities.jsonl", "".join(json.dumps(point) + "\n" for point in points))
    assert_pinned("blobs.json", rows(fleet, "SELECT * FROM blobs ORDER BY digest"))


def test_rendered_jobs(fleet):
    fleet.commit({"a": recipe([2], tp=8), "b": recipe([1, 2], framework="sglang", runner="b300")})
    small = transcript(fleet, ["render a b --evals none", "render a --json --evals none"])
    fleet.git("reset", "-q", "--hard", "HEAD^")
    assert_pinned("render.txt", small + transcript(fleet, ["render *-disagg --evals none --conc 480"]), fleet)


def test_help():
    def pages(*command):
        text = run("sweepd", *command, "--help").stdout
        below = re.findall(r"^  ([a-z-]+)", text.partition("Subcommands:")[2], re.MULTILINE)
        return f"$ sweepd {' '.join(command)} --help\n{text}" + "".join(pages(*command, name) for name in below)

    assert_pinned("help.txt", pages())


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A daemon after a success, a failure and its retry, a reuse and a cancellation, one job at a time."""
    site = Site(tmp_path_factory.mktemp("used"))
    (site.folder / "hf.token").write_text("hf_secret\n")
    site.cluster["secrets"] = {"HF_TOKEN": "hf.token"}
    site.config["launches"] = [
        {"match": {"key": "good"}, "preflight": "true", **served(run=RESULT)},
        {"match": {"key": "oom"}, "run": "echo 'torch.OutOfMemoryError: CUDA out of memory'; exit 1"},
        {"match": {"key": "slow"}, "run": gated("never")},
    ]
    commit(site, {key: recipe([4]) for key in ("good", "oom", "slow")})
    site.start()

    def settle(sweep, state):
        site.finish(sweep, state)
        until(lambda: not rows(site, "SELECT 1 FROM attempts WHERE kept_bytes < 0 OR live"))

    try:
        settle(site.submit("good", pr=7), "succeeded")
        settle(site.submit("oom"), "failed")
        site.post("/v1/points/2/retry")
        settle(2, "failed")
        site.post("/v1/reuse-sweep-run", pr=7, ref="HEAD")
        site.await_count(site.submit("slow"), "running")
        site.post("/v1/sweeps/4/cancel")
        settle(4, "cancelled")
        site.cli("admin", "pause", "h200", "--reason", "repairs")
        site.submit("good")
        until(lambda: len(rows(site, "SELECT 1 FROM attempts WHERE folder_gone")) == 3)
        yield site
    finally:
        site.close()


def test_what_a_used_daemon_stores_and_shows(used):
    tables = ["sweeps", "points", "attempts", "submissions", "attempt_points", "results", "holds", "durations"]
    stored = {table: rows(used, f"SELECT * FROM {table}") for table in tables}
    stored["totals"] = rows(used, "SELECT name, pool, outcome, cause FROM totals")
    stored["audit"] = rows(used, "SELECT actor, action, target, detail FROM audit")
    for attempt in stored["attempts"]:
        # Which phases a poll catches is a matter of timing.
        attempt["phases"] = attempt["phases"][:1]
    assert_pinned("stored.json", stored, used)

    failed = used.folder / "work/attempts" / stored["attempts"][2]["token"]
    files = {path.name: json.loads(path.read_text()) for path in sorted(failed.glob("*.json"))}
    files["progress.json"] = list(files["progress.json"])
    files["claim"] = json.loads((failed / "claim").read_text())
    files["names"] = sorted(path.name for path in failed.iterdir())
    kept = used.state / "attempts/2"
    files["kept"] = sorted(str(path.relative_to(kept)) for path in kept.rglob("*") if path.is_file())
    assert_pinned("attempt-folder.json", files, used)

    series = set()
    for line in used.get("/metrics").splitlines():
        labels = ",".join(re.findall(r'(\w+)="', line))
        series.add(line if line.startswith("#") else f"{re.match(r'[a-z_]+', line)[0]}{{{labels}}}")
    assert_pinned("metrics.txt", "".join(f"{line}\n" for line in sorted(series)))

    replies = {path: used.get(path) for path in ("/v1/sweeps/3", "/v1/points/3", "/v1/points/5/why", "/v1/attempts/3")}
    for attempt in (replies["/v1/points/3"]["attempts"][0], replies["/v1/attempts/3"]):
        attempt["phases"] = list(attempt["phases"][0])
    replies["results"] = used.results(3, "?annotate=true")
    replies["compare"] = used.get("/v1/sweeps/3/compare?with=1")
    assert_pinned("replies.json", replies, used)

    commands = ["status", "status 2", "why 2", "why 5", "results 1", "results 3 --format csv", "compare 3 1"]
    commands += ["submit good --dry-run", "submit nothing", "publish 2", "admin pools", "admin tokens list"]
    assert_pinned("commands.txt", transcript(used, commands), used)


def test_plans(tmp_path):
    (tmp_path / "a-master.yaml").write_text(yaml.safe_dump({"a": recipe([1, 2], tp=8)}))
    plans = [
        run("sweepd", "plan", "full-sweep", "--config-files", "a-master.yaml", "--format", form, cwd=tmp_path).stdout
        for form in ("json", "table")
    ]
    assert_pinned("plans.txt", "".join(plans))
