"""Prometheus, reloading, backups, a full disk, and the package."""

import json
import os
import re
import resource
import shutil
import signal
import socket
import sqlite3
import string
import subprocess
import urllib.request
from urllib.parse import urlencode

import pytest
from harness import BIN, DATA, ROOT, gated, recipe, run, served, until


def test_the_alert_rules():
    assert "SUCCESS" in run("promtool", "test", "rules", "alerts.test.yml", cwd=ROOT / "deploy/prometheus").stdout


def test_a_real_prometheus_answers_every_query_of_the_grafana_dashboard(site, lab):
    site.cluster["pools"] = {"h200": site.pool | {"max-gpus": 8}}
    site.config["teams"] = {"red": {}}
    gate = site.folder / "gate"
    site.start({"a": recipe([1, 2, 3], tp=8)}, served(run=f"[ $CONC = 3 ] || {gated(gate)}sweepd-sim bench"))
    site.await_count(site.submit(), "succeeded")
    site.await_count(1, "running")
    run("promtool", "check", "metrics", input=site.get("/metrics"))
    folder = shutil.copytree(ROOT / "deploy/prometheus", site.folder / "prometheus")
    (folder / "sweepd.token").write_text(site.cli("admin", "tokens", "create", "prometheus", "--role", "viewer").stdout)
    settings = folder / "prometheus.yml"
    settings.write_text(settings.read_text().replace("127.0.0.1:8470", site.url[7:]).replace("15s", "200ms"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def query(expression):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://{address}/api/v1/query?{urlencode({'query': expression})}"
            ) as reply:
                return [series["value"][1] for series in json.load(reply)["data"]["result"]]
        except OSError:
            return []

    prometheus = subprocess.Popen(
        [
            "prometheus",
            f"--config.file={settings}",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address={address}",
            "--log.level=error",
        ]
    )
    try:
        until(lambda: (query("sweepd_gpus_used"), query("sweepd_queue_depth")) == (["8"], ["1"]))
        gate.touch()
        site.finish(1)
        for panel in json.loads((ROOT / "deploy/grafana/sweepd.json").read_text())["panels"]:
            for target in panel["targets"]:
                expression = target["expr"].replace("$pool", ".*").replace("$__rate_interval", "5m")
                until(lambda expression=expression: set(query(expression)) - {"NaN"}, expression)
        for name in set(re.findall(r"sweepd_\w+", (folder / "alerts.yml").read_text())):
            until(lambda name=name: query(name), name)
    finally:
        prometheus.kill()
        prometheus.wait()


def test_settings_and_gauges_survive_a_restart(site):
    def stable_metrics():
        return [
            line
            for line in site.get("/metrics").splitlines()
            if re.match("sweepd_(queue_depth|pool_paused|gpu_seconds|attempts)", line)
        ]

    site.config["log-format"] = "json"
    site.start({"a": recipe()})
    site.finish(site.submit())
    site.cli("admin", "pause", "h200", "--reason", "firmware")
    site.submit(priority=4)
    before = stable_metrics()
    site.kill()
    site.start()
    assert stable_metrics() == before
    assert 'sweepd_queue_depth{cluster="lab",pool="h200",sku="h200"} 1' in before
    assert "firmware" in site.cli("admin", "pools").stdout
    assert any({"sweep", "point", "attempt"} <= set(json.loads(line)) for line in site.log().splitlines())


def test_a_reload_takes_a_good_file_and_refuses_a_bad_one(site):
    site.start({"a": recipe()}, {"run": "sleep 1000"})
    site.await_count(site.submit(), "running")
    site.file.write_text(site.file.read_text().replace("poll-interval", "poll-intreval"))
    assert "did you mean `poll-interval`" in site.cli("admin", "reload", code=1).stderr
    site.process.send_signal(signal.SIGHUP)
    until(lambda: "the old one stays" in site.log())
    site.config["clusters"] = {"other": {**site.cluster, "pools": {"more": site.pool}}}
    site.write_config()
    assert "still has jobs" in site.post("/v1/admin/reload", 422)["detail"]
    site.config["clusters"]["lab"] = site.cluster
    site.write_config()
    site.process.send_signal(signal.SIGHUP)
    until(lambda: len(site.get("/v1/pools")["items"]) == 2)
    site.await_count(site.submit(), "running")
    assert site.points(2)[0]["attempts"][0]["cluster"] == "other"


def test_a_backup_restores_after_the_database_is_damaged(site):
    site.start({"a": recipe()})
    site.finish(site.submit())
    rows = site.results(1)
    backup = site.cli("admin", "backup").stdout.strip()
    site.finish(site.submit())
    assert "already running" in site.cli("admin", "restore", backup, code=2).stderr
    site.stop()
    with (site.state / "sweepd.db").open("r+b") as database:
        database.seek(4096)
        database.write(b"\xff" * 40_000)
    assert "damaged" in site.cli("serve", code=1).stderr
    site.cli("admin", "restore", site.file, code=2)
    assert "jobs that began after the backup" in site.cli("admin", "restore", backup).stderr
    site.start()
    assert site.results(1) == rows
    assert site.submit() > 2


def test_a_restore_undoes_a_later_revocation(site):
    site.start({"a": recipe()})
    token = site.post("/v1/admin/tokens", 201, name="dashboard", role="viewer")
    backup = site.cli("admin", "backup").stdout.strip()
    site.cli("admin", "tokens", "revoke", token["id"])
    assert site.request("GET", "/v1/pools", token=token["token"]).status == 401
    site.stop()
    site.cli("admin", "restore", backup)
    site.start()
    assert site.request("GET", "/v1/pools", token=token["token"]).status == 200


def test_a_restore_replaces_an_operators_token_that_its_backup_lacks(site):
    site.start({"a": recipe()})
    backup = site.cli("admin", "backup").stdout.strip()
    site.stop()
    (site.state / "operator.token").unlink()
    site.start().stop()
    site.cli("admin", "restore", backup)
    site.start()
    site.cli("admin", "pools")
    token = (site.state / "operator.token").read_text()
    site.stop()
    site.start()
    assert (site.state / "operator.token").read_text() == token


def test_a_newer_database_is_refused_untouched(site):
    site.start({"a": recipe()}).stop()
    database = sqlite3.connect(site.state / "sweepd.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = (site.state / "sweepd.db").read_bytes()
    assert "newer than this sweepd" in site.cli("serve", code=1).stderr
    assert (site.state / "sweepd.db").read_bytes() == before


def test_a_full_disk_refuses_new_work_and_recovers(site):
    """A limit on file size stands in for the disk, since mounting a small one takes root."""
    gate = site.folder / "gate"
    site.start({"a": recipe()}, served(run=f"{gated(gate)}sweepd-sim bench"))
    site.await_count(site.submit(), "running")
    resource.prlimit(
        site.process.pid, resource.RLIMIT_FSIZE, ((site.state / "sweepd.db-wal").stat().st_size, resource.RLIM_INFINITY)
    )
    site.post("/v1/sweeps", 503, keys=["a"])
    site.get("/readyz", 503)
    gate.touch()
    site.await_quiet()
    assert "sweepd_store_writable 0" in site.get("/metrics")
    resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert len(site.finish(1)[0]["attempts"]) == 1
    assert site.submit() == 2
    site.get("/readyz")
    site.stop()
    assert sqlite3.connect(site.state / "sweepd.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_state_folder_of_format_1_opens_whole(site):
    fixture = DATA / "state-1"
    shutil.copytree(fixture / "attempts", site.state / "attempts")
    database = sqlite3.connect(site.state / "sweepd.db")
    database.executescript((fixture / "sweepd.sql").read_text())
    database.close()
    site.config["retention"] = {"logs": "36500d", "sweeps": "36500d"}
    site.start({"a": recipe()})
    recorded = json.loads((fixture / "replies.json").read_text())

    def holds(now, then):
        if isinstance(then, dict):
            return all(holds(now[key], value) for key, value in then.items())
        return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then

    site.token = recorded.pop("token")
    for path, reply in recorded.items():
        assert holds(site.get(path), reply), path
    formats = {sqlite3.connect(path).execute("PRAGMA user_version").fetchone()[0] for path in site.state.rglob("*.db")}
    assert formats == {1, 3}, "the backup from before the migration, and the database"
    sweeps, (usage,) = site.get("/v1/sweeps")["items"], site.get("/v1/usage?from=2020-01-01")["items"]
    for part in ("", "_wasted", "_saved"):
        spent = sum(sweep[f"gpu_seconds{part}"] for sweep in sweeps)
        assert round(usage[f"gpu_hours{part}"] * 3600, 3) == round(spent, 3)
    site.post("/v1/admin/pools/h200/resume")
    site.finish(site.submit())


def test_the_nightly_units_command_measures_each_point_once(site):
    unit = (ROOT / "deploy/package/sweepd-nightly.service").read_text()
    settings = dict(pair.split("=") for pair in re.search(r"^Environment=(.*)", unit, re.MULTILINE)[1].split())
    command = re.search(r"^ExecStart=/usr/bin/sweepd (.*) --config", unit, re.MULTILINE)[1]
    site.start({"a": recipe([1, 2])})
    for state in ("succeeded", "reused"):
        assert f"2 {state} of 2" in site.cli(*string.Template(command).substitute(settings).split()).stdout


def test_systemd_is_told_when_the_daemon_is_ready(site):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.bind(f"\0sweepd-test-{os.getpid()}")
        channel.settimeout(60)
        site.env["NOTIFY_SOCKET"] = f"@sweepd-test-{os.getpid()}"
        site.start({"a": recipe()})
        assert channel.recv(100) == b"READY=1"


@pytest.mark.skipif(BIN.parent.name != "build", reason="only the plain build is packaged")
def test_the_package_runs_the_demo_outside_the_checkout(tmp_path):
    run("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("*.deb")
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package, root)
    assert "libsqlite3" in (root / "DEBIAN/control").read_text()
    assert (root / (root / "DEBIAN/conffiles").read_text().strip()[1:]).exists()
    assert (
        "simulated"
        in run(
            root / "usr/bin/sweepd",
            "demo",
            "--exit",
            "--listen",
            "127.0.0.1:0",
            cwd=tmp_path,
            env={"PATH": "/usr/bin:/bin"},
        ).stdout
    )
    units = list(root.glob("usr/lib/systemd/system/*"))
    assert len(units) == 3
    for unit in units:
        unit.write_text(unit.read_text().replace("/usr/bin/sweepd", f"{root}/usr/bin/sweepd"))
    assert run("systemd-analyze", "verify", *units).stderr == ""
    script = f"source {root}/usr/share/bash-completion/completions/sweepd; COMP_WORDS=(sweepd admin qu) COMP_CWORD=2; _sweepd sweepd; echo ${{COMPREPLY[@]}}"
    assert run("bash", "-c", script).stdout == "quarantine\n"
