"""Real incidents, acted out by the stand-in engine on scaled time."""

import http.server
import socket
import threading
from datetime import datetime

import pytest
from harness import DATA, RESULT, gated, recipe, served, until

BRISK = {"stall": "3s", "limit": "60s"}


def only_attempts(site, launch, state="failed"):
    site.start({"a": recipe()}, launch)
    (point,) = site.finish(site.submit(), state)
    site.await_quiet()
    return point["attempts"]


def test_a_slow_graph_capture_outlives_the_stall_time(site):
    (attempt,) = only_attempts(
        site,
        served("--load 1 --capture 7", ready=BRISK, run="[ $VLLM_ENGINE_READY_TIMEOUT_S -gt 60 ] && sweepd-sim bench"),
        "succeeded",
    )
    phases = {phase["name"]: phase["seconds"] for phase in attempt["phases"]}
    assert phases["graph-capture"] > 3
    assert list(phases).index("weights") < list(phases).index("graph-capture") < list(phases).index("benchmark")


def test_a_start_that_passes_its_limit_while_advancing_gets_twice_the_time_once(site):
    attempts = only_attempts(site, served("--capture 7", ready={"stall": "3s", "limit": "5s"}), "succeeded")
    assert [(a["cause"], a["phase"]) for a in attempts] == [("ready-timeout", "graph-capture"), (None, "done")]


@pytest.mark.parametrize("fault", ["hang", "spin"])
def test_a_waiting_line_or_a_spin_wait_is_no_progress(site, fault):
    (attempt,) = only_attempts(site, served(f"--fail {fault}", ready={"stall": "1s", "limit": "1h"}))
    assert (attempt["cause"], attempt["blame"]) == ("ready-timeout", "recipe")
    assert "before the kill" in site.get(f"/v1/attempts/{attempt['id']}/log")


def test_silent_compilation_gets_the_benefit_of_the_doubt(site):
    only_attempts(site, served("--compile 5", ready=BRISK), "succeeded")


@pytest.mark.parametrize(
    ("line", "state"), [("unpacking part $i", "succeeded"), ("$(date +%FT%T.%N) unpacking", "failed")]
)
def test_an_unknown_engine_advances_when_its_lines_differ(site, line, state):
    only_attempts(site, served(before=f"for i in $(seq 14); do echo {line}; sleep 0.5; done", ready=BRISK), state)


def test_a_load_that_projects_past_the_limit_is_stopped_early(site):
    site.start({"a": recipe([1, 2, 4])}, served("--load 4000 --shards 8000", ready={"stall": "4s", "limit": "10m"}))
    points = site.finish(site.submit(), "failed")
    assert [[(a["cause"], a["blame"]) for a in p["attempts"]] for p in points] == [
        [("shared-storage", "transient")] * tries for tries in (0, 1, 2)
    ]


@pytest.mark.parametrize("flags", ["--model other-name", "--empty-completions"])
def test_a_healthy_looking_server_that_cannot_serve_is_never_measured(site, flags):
    ran = site.folder / "ran"
    (attempt,) = only_attempts(site, served(flags, ready={"stall": "2s"}, run=f"touch {ran}"))
    assert attempt["blame"] == "recipe"
    assert not ran.exists()


def test_a_dead_server_ends_the_attempt_without_waiting_for_the_client(site):
    attempts = only_attempts(site, served("--crash-after 1", ready={"stall": "1h"}, run="sweepd-sim bench; sleep 1000"))
    assert [(a["cause"], a["blame"], a["phase"]) for a in attempts] == [("engine-crash", "transient", "benchmark")] * 2
    assert "illegal memory access" in attempts[0]["line"]


@pytest.mark.parametrize(
    "launch",
    [served("--hang-after 1", ready={"stall": "2s"}), served(run="sleep 1000", ready={"stall": "2s"})],
    ids=["server", "client"],
)
def test_a_hang_during_measurement_ends_after_a_stall(site, launch):
    attempts = only_attempts(site, launch)
    assert attempts[0]["phase"] == "benchmark"
    assert "before the kill" in site.get(f"/v1/attempts/{attempts[0]['id']}/log")


@pytest.mark.parametrize("flags", ["", "--no-metrics"])
def test_a_busy_server_with_a_silent_client_is_left_alone(site, flags):
    (attempt,) = only_attempts(
        site,
        served(f"--quiet --token-ms 50 {flags}", ready=BRISK, run="sweepd-sim bench --requests 1 --output-tokens 140"),
        "succeeded",
    )
    assert site.get(f"/v1/attempts/{attempt['id']}/log").count("a completion probe was answered") == 1


def test_a_script_is_followed_to_the_port_it_moves_to_and_sent_no_completion(site):
    script = "export PORT=$((PORT + 3)); echo moved to $PORT; sweepd-sim serve --load 1 >server.log 2>&1 &\nuntil curl -sf 127.0.0.1:$PORT/health; do sleep 0.1; done; sweepd-sim bench --output-tokens 300"
    (attempt,) = only_attempts(site, {"run": script, "ready": BRISK}, "succeeded")
    log = site.get(f"/v1/attempts/{attempt['id']}/log")
    assert f"moved to {attempt['port']}" in log
    assert "completion probe" not in site.get(f"/v1/attempts/{attempt['id']}/artifacts/artifacts/server.log")


def test_a_script_that_waits_for_ever_on_its_dead_server(site):
    (attempt,) = only_attempts(
        site, {"run": "sweepd-sim serve --fail oom >server.log 2>&1 &\nsleep 1000", "ready": {"stall": "1h"}}
    )
    assert attempt["cause"] == "gpu-oom"


def test_a_stranger_that_wins_the_port_is_neither_measured_nor_killed(site):
    seen = []

    class Stranger(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.command)
            self.send_response(200)
            self.end_headers()

        do_POST = do_GET

    chosen, gate = site.folder / "port", site.folder / "gate"
    site.start({"a": recipe()}, served(before=f"echo $PORT >>{chosen}\n{gated(gate)}"))
    site.submit()
    port = int(until(lambda: chosen.exists() and chosen.read_text()))
    with http.server.HTTPServer(("127.0.0.1", port), Stranger) as stranger:
        threading.Thread(target=stranger.serve_forever, daemon=True).start()
        gate.touch()
        ((attempt,),) = [p["attempts"] for p in site.finish(1)]
        socket.create_connection(("127.0.0.1", port)).close()
        stranger.shutdown()
    assert attempt["port"] != port
    assert "POST" not in seen


def test_fifty_points_on_one_node_never_share_a_port(site):
    gate, ports = site.folder / "gate", site.folder / "ports"
    site.pool.update({"gpus-per-node": 50, "ports": "19000-19119"})
    launch = served(
        before=f"echo $PORT $SIDE >>{ports}",
        # The first client idles until the last server is up.
        ready={"stall": "10m", "limit": "10m"},
        run=f"{gated(gate).replace('0.05', '1')}sweepd-sim bench --conc $CONC --requests $CONC --output-tokens 2",
    )
    launch["services"][0]["ports"] = ["side"]
    site.start({"a": recipe(range(1, 51))}, launch)
    site.await_count(site.submit(canary="none"), "running", 50)
    gate.touch()
    assert all(len(p["attempts"]) == 1 for p in site.finish(1))
    leased = [int(port) for port in ports.read_text().split()]
    assert len(set(leased)) == len(leased) == 100
    assert all(19000 <= port <= 19119 for port in leased)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"gpu-check": True, "gpu-wait": "0s"}, "gpu-busy"), ({"min-free-disk": "900000GB"}, "disk-full")],
)
def test_the_node_is_checked_before_anything_starts(site, change, cause):
    ran = site.folder / "ran"
    site.command("nvidia-smi", "for i in $(seq 0 7); do echo $i, GPU-$i, NVIDIA H200, 143771, 120000; done")
    site.pool.update(change)
    site.start({"a": recipe()}, {"run": f"touch {ran}"})
    site.submit()
    until(lambda: site.get("/v1/pools")["items"][0]["state"] == "paused")
    assert {(a["cause"], a["blame"]) for a in site.points(1)[0]["attempts"]} == {(cause, "node")}
    assert cause in site.points(1)[0]["reason"]
    assert not ran.exists()


def test_a_required_path_and_a_real_out_of_memory_log(site):
    site.config["launches"] = [
        {"match": {"key": "a"}, "requires": ["/no/such/weights"], "run": RESULT},
        {"run": f"cat {DATA}/cuda-oom-h200.log; exit 1"},
    ]
    site.start({"a": recipe(), "b": recipe([2])})
    assert [p["cause"] for p in site.finish(site.submit(), "failed")] == ["model-missing", "gpu-oom"]


def test_a_site_adds_patterns_of_its_own(site):
    site.config["patterns"] = {
        "signatures": [{"cause": "bad-config", "blame": "recipe", "match": ["licence * has lapsed"]}]
    }
    (attempt,) = only_attempts(site, served(before="echo Licence 7 has lapsed; exit 1"))
    assert (attempt["cause"], attempt["line"]) == ("bad-config", "Licence 7 has lapsed")
    assert datetime.fromisoformat(attempt["ended_at"]) >= datetime.fromisoformat(attempt["started_at"])


def test_a_script_with_a_side_listener_does_not_measure_a_stranger(site):
    chosen, gate = site.folder / "port", site.folder / "gate"
    side = "sweepd-sim serve --port $((PORT + 1)) --load 1000 >/dev/null &"
    site.start(
        {"a": recipe()}, {"run": f"{side}\necho $PORT >>{chosen}\n{gated(gate)}{RESULT}", "ready": {"stall": "1h"}}
    )
    site.submit()
    port = int(until(lambda: chosen.exists() and chosen.read_text()))
    with socket.create_server(("127.0.0.1", port)):
        until(lambda: len(chosen.read_text().split()) == 2, "a second start")
        gate.touch()
        assert len(site.finish(1)[0]["attempts"]) == 1
    assert int(chosen.read_text().split()[1]) != port


def test_a_side_service_does_not_make_a_script_ready(site):
    asked = site.folder / "health"
    asked.touch()
    side = f"/usr/bin/python3 -m http.server -b 127.0.0.1 -d {site.folder} $((PORT + 1)) 2>>{asked} &"
    site.start({"a": recipe()}, {"run": f"{side}\nsleep 1000", "ready": {"stall": "1h"}})
    site.submit()
    until(lambda: asked.read_text().count("GET /v1/models") >= 3, "repeated probes")
    assert site.points(1)[0]["state"] != "running"


@pytest.mark.parametrize(("later", "causes"), [("", ["port-in-use", None]), ("Application startup complete.", [None])])
def test_a_result_counts_only_if_the_server_got_its_port(site, later, causes):
    clash = f"echo 'OSError: [Errno 98] Address already in use'; echo {later}"
    launch = {"run": f"[ $GITHUB_RUN_ATTEMPT != 1 ] || {{ {clash}; }}\necho Successful requests: 10\n{RESULT}"}
    assert [a["cause"] for a in only_attempts(site, launch, "succeeded")] == causes


def test_a_chatty_client_does_not_hide_a_hung_server(site):
    chatter = "for ((i = 0; ; i++)); do echo elapsed $i; sleep 0.2; done &"
    attempts = only_attempts(
        site,
        served(
            "--hang-after 2",
            ready=BRISK,
            run=f"{chatter}\nsleep 1; sweepd-sim bench --requests 1; sleep 2; sweepd-sim bench",
        ),
    )
    assert attempts[0]["cause"] == "engine-crash"


def test_a_run_without_a_result_shows_its_last_words(site):
    attempt = only_attempts(site, {"run": "echo the dataset was empty"})[0]
    assert "the dataset was empty" in attempt["lines"]


def test_a_leading_percentage_is_progress(site):
    only_attempts(
        site,
        served(before="for i in $(seq 30); do echo $i.5% read; sleep 0.5; done", ready={"stall": "8s"}),
        "succeeded",
    )
