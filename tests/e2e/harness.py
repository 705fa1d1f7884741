"""A real daemon with a repository of its own, driven through its API and its command line."""

import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema
import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SWEEPD_BIN", ROOT / "build/bin")).resolve()
DATA = ROOT / "tests/data"
INFERENCEX = Path(os.environ.get("INFERENCEX_DATA", ROOT.parent / "shared/data/inferencex"))
# A sanitizer makes the programs this many times slower, so a test waits that much longer before it gives up.
SLOWDOWN = int(os.environ.get("SWEEPD_SLOWDOWN", "1"))
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("SWEEPD_", "SLURM_", "GIT_"))},
    "PATH": f"{BIN}:{os.environ['PATH']}:/usr/sbin",
    "GIT_CONFIG_GLOBAL": "/dev/null",
    **{
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", "test"), ("EMAIL", "test@localhost"))
    },
}

RESULT = """printf '{"completed":10,"total_output_tokens":100,"output_throughput":50,"total_token_throughput":%s,"median_tpot_ms":20}' "${TOTAL:-400}" >"$RESULT_FILENAME.json"\n"""


def until(condition, what="the condition", seconds=90):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + seconds * SLOWDOWN
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def run(*arguments, code=0, env=None, **options):
    done = subprocess.run(
        [str(a) for a in arguments],
        capture_output=True,
        text=True,
        env={**ENVIRONMENT, **(env or {})},
        timeout=300 * SLOWDOWN,
        check=False,
        **options,
    )
    assert code is None or done.returncode == code, (
        f"{arguments} gave {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    )
    return done


def recipe(conc=(1,), tp=1, runner="h200", rows=None, **fields):
    space = rows or [{"tp": tp, "conc-list": list(conc)}]
    return {
        "image": "test/engine:1",
        "model": "test/model",
        "model-prefix": "test",
        "precision": "fp8",
        "framework": "vllm",
        "runner": runner,
        "multinode": False,
        "scenarios": {"fixed-seq-len": [{"isl": 1024, "osl": 1024, "search-space": space}]},
        **fields,
    }


def served(flags="", run="sweepd-sim bench", ready=None, before="", **launch):
    """A launch whose one service is the stand-in engine."""
    ready = {"path": "/health", "completion": True, "stall": "30s", "limit": "2m", **(ready or {})}
    return {
        "services": [{"name": "server", "command": f"{before}\nexec sweepd-sim serve {flags}", "ready": ready}],
        "run": run,
        **launch,
    }


def gated(gate):
    """Shell text that waits for a file."""
    return f"until [ -e {gate} ]; do sleep 0.05; done\n"


def processes_under(folder):
    """The ids of the processes that work in the folder or name it."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if f"{folder}/" in f"{(entry / 'cwd').readlink()}/" + (entry / "cmdline").read_text(errors="replace"):
                found.append(int(entry.name))
        except OSError:
            continue
    return found


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()
        self.text = self.body.decode(errors="replace")
        self.json = json.loads(self.body) if "json" in self.headers.get("Content-Type", "") and self.body else None


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.repo = folder / "repo"
        self.state = folder / "state"
        self.file = folder / "sweepd.yaml"
        self.env = {}
        self.wrapper = []
        self.user = []
        self.breaks_an_invariant = False
        self.programs = BIN
        self.process = None
        self.openapi = None
        self.validated = set()
        self.pool = {"runners": ["*"], "exclusive": False, "gpu-check": False, "min-free-disk": "1MB"}
        self.cluster = {"backend": "local", "work-dir": "work", "settle-time": "3s", "pools": {"h200": self.pool}}
        self.config = {
            "listen": "127.0.0.1:0",
            "repository": "repo",
            "poll-interval": "200ms",
            "policy": {"backoff": "10ms"},
            "clusters": {"lab": self.cluster},
            "launches": [{"run": RESULT}],
        }
        self.repo.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        return run("git", "-C", self.repo, *arguments).stdout.strip()

    def commit(self, recipes=None, files=None, message="change"):
        files = dict(files or {})
        if recipes is not None:
            files["configs/test-master.yaml"] = yaml.safe_dump(recipes, sort_keys=False)
        for name, text in files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def drop_root(self):
        """The daemon, its commands and so its jobs run as a user without privileges."""
        if os.getuid() != 0:
            return
        self.user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        for folder in self.folder.parents:
            folder.chmod(folder.stat().st_mode | 0o011)
        self.folder.chmod(0o777)
        (self.folder / "gitconfig").write_text("[safe]\ndirectory = *\n")
        self.env |= {"HOME": str(self.folder), "GIT_CONFIG_GLOBAL": str(self.folder / "gitconfig")}

    def use_slurm(self, lab, **pool):
        self.drop_root()
        self.env.update(lab.env)
        self.cluster["backend"] = "slurm"
        self.cluster["pools"] = {
            sku: {
                "runners": [sku, f"cluster:{sku}-*"],
                "partition": sku,
                "gres": f"gpu:{sku}:{{gpus}}",
                "nodes": nodes,
                "gpus-per-node": gpus,
                "cpus-per-gpu": 16 // gpus,
                "mem-per-gpu": "7GiB",
                "gpu-check": False,
                "min-free-disk": "1MB",
                **pool,
            }
            for sku, nodes, gpus in (("h200", 2, 8), ("b300", 1, 8), ("gb300", 4, 4))
        }
        self.pool = self.cluster["pools"]["h200"]

    def command(self, name, script):
        """Puts a program first on the daemon's PATH, and so on that of its jobs."""
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/bash\n{script}\n")
        path.chmod(0o755)
        self.env["PATH"] = f"{path.parent}:{ENVIRONMENT['PATH']}"

    def write_config(self):
        self.file.write_text(yaml.safe_dump(self.config, sort_keys=False))

    def start(self, recipes=None, launch=None, seen=lambda path: path):
        """`seen` gives a path as the daemon sees it."""
        if recipes is not None:
            self.commit(recipes)
        if launch is not None:
            self.config["launches"] = [launch]
        self.write_config()
        address = self.state / "url"
        address.unlink(missing_ok=True)
        with (self.folder / "daemon.log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.user, *self.wrapper, self.programs / "sweepd", "serve", "--config", self.file],
                env={**ENVIRONMENT, **self.env},
                stdout=log,
                stderr=log,
            )
        until(lambda: self.process.poll() is not None or seen(address).exists(), "the daemon")
        assert self.process.poll() is None, self.log()
        self.url = seen(address).read_text().strip()
        self.token = seen(self.state / "operator.token").read_text().strip()
        return self

    def log(self):
        return (self.folder / "daemon.log").read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(30 * SLOWDOWN) == 0, self.log()

    def close(self):
        running = self.process is not None and self.process.poll() is None
        try:
            if running:
                self.stop()
        finally:
            until(self.end_jobs, "the jobs' processes to end")

    def end_jobs(self):
        """True once none is left: a job may start another process just before it is killed."""
        left = processes_under(self.folder)
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not left

    def connect(self):
        return http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=90 * SLOWDOWN)

    def request(self, method, path, body=None, token=True, headers=None, validate=True):
        token = self.token if token is True else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        connection = self.connect()
        connection.request(method, path, body if body is None or isinstance(body, bytes) else json.dumps(body), headers)
        reply = Reply(connection.getresponse())
        connection.close()
        if validate:
            self.validate(method, path, reply)
            assert "Warning" not in reply.headers
        return reply

    def validate(self, method, path, reply):
        """Every reply of every test is held against the OpenAPI document."""
        if reply.json is None or reply.body in self.validated or reply.status == 429:
            return
        self.validated.add(reply.body)
        self.openapi = self.openapi or self.request("GET", "/openapi.json", validate=False).json
        responses = {"default": self.openapi["components"]["responses"]["problem"]}
        for template, operations in self.openapi["paths"].items():
            if (
                re.fullmatch(re.sub(r"{\w+}", "[^/]+", template.replace("{path}", ".+")), path.split("?")[0])
                and method.lower() in operations
            ):
                responses = operations[method.lower()]["responses"]
        described = responses[str(reply.status) if reply.status < 400 else "default"]["content"][
            reply.headers["Content-Type"]
        ]
        jsonschema.Draft202012Validator({**described["schema"], "components": self.openapi["components"]}).validate(
            reply.json
        )

    def get(self, path, status=200):
        reply = self.request("GET", path)
        assert reply.status == status, reply.text
        return reply.text if reply.json is None else reply.json

    def post(self, path, status=200, **body):
        reply = self.request("POST", path, body)
        assert reply.status == status, reply.text
        return reply.json

    def cli(self, *arguments, code=0):
        return run(*self.user, "sweepd", *arguments, "--config", self.file, code=code, env=self.env)

    def submit(self, *keys, **body):
        return self.post("/v1/sweeps", 201, **({} if "base" in body else {"keys": keys or ["*"]}), **body)["id"]

    def sweep(self, sweep):
        return self.get(f"/v1/sweeps/{sweep}")

    def pool_named(self, name):
        return next(each for each in self.get("/v1/pools")["items"] if each["name"] == name)

    def why(self, point):
        return self.get(f"/v1/points/{point}/why")

    def events_until(self, is_last):
        """From the first that there ever was."""
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET", "/v1/events?after=0", headers={"Authorization": f"Bearer {self.token}"})
            stream, events = connection.getresponse(), []
            while not (events and is_last(events[-1])):
                if (line := stream.readline()).startswith(b"data: "):
                    events.append(json.loads(line[6:]))
            return events

    def points(self, sweep):
        return self.get(f"/v1/sweeps/{sweep}/points?limit=1000")["items"]

    def results(self, sweep, query=""):
        return self.get(f"/v1/sweeps/{sweep}/results{query}")

    def await_count(self, sweep, state, count=1):
        until(lambda: self.sweep(sweep)["counts"][state] >= count, f"{count} {state} in sweep {sweep}")

    def finish(self, sweep, state="succeeded", seconds=120):
        """Waits for the sweep's end, and gives its points."""
        until(lambda: self.sweep(sweep)["ended_at"], f"the end of sweep {sweep}", seconds)
        points = self.points(sweep)
        assert self.sweep(sweep)["state"] == state, [(p["conc"], p["state"], p["reason"]) for p in points]
        return points

    def log_of(self, point, attempt=-1):
        return self.get(f"/v1/attempts/{point['attempts'][attempt]['id']}/log")

    def await_quiet(self):
        until(lambda: not processes_under(self.folder / "work"), "the jobs' processes to end")


class Lab:
    """A private Slurm cluster."""

    def __init__(self, folder, settings="", accounting=False):
        self.folder = folder
        self.env = {"SLURM_CONF": f"{folder}/slurm.conf"}
        run(
            ROOT / "tests/tools/slurm-lab",
            "up",
            folder,
            env={"SLURM_LAB_CONF": settings, "SLURM_LAB_ACCOUNTING": "1" if accounting else ""},
        )

    def control(self, verb):
        run(ROOT / "tests/tools/slurm-lab", verb, self.folder)

    def run(self, *arguments):
        return run(*arguments, env=self.env).stdout

    def jobs(self, states="all"):
        fields = ("id", "name", "state", "partition", "gres", "excluded")
        return [
            dict(zip(fields, line.split("|")))
            for line in self.run("squeue", "-h", "-a", "-t", states, "-o", "%i|%j|%T|%P|%b|%x").splitlines()
        ]

    def job(self, job):
        return dict(
            pair.split("=", 1) for pair in self.run("scontrol", "-o", "show", "job", job).split() if "=" in pair
        )

    def controller(self):
        return int((self.folder / "run/slurmctld.pid").read_text())
