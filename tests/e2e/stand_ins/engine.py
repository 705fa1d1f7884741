"""Stands in for the engines, Dynamo's front end and the routers, which need GPUs or are not packaged.

engine.py MODULE ARGUMENTS. It binds every port that the real program would, and a Dynamo worker joins through the
real etcd and NATS. STAND_IN_FAULT, such as `decode:oom`, makes a role fail, and STAND_IN_RECORDS names a folder for
what each process was given.
"""

import base64
import json
import os
import socket
import sys
import threading
import time
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MODULE = sys.argv[1]
ARGUMENTS = [part for word in sys.argv[2:] for part in (word.split("=", 1) if word.startswith("--") else [word])]
HELD = []


def option(name, fallback=None):
    """As in argparse, the last one wins."""
    found = [ARGUMENTS[i + 1] for i, word in enumerate(ARGUMENTS) if word == name]
    return found[-1] if found else fallback


def hold(port, count=1):
    for offset in range(count if port else 0):
        HELD.append(socket.create_server(("127.0.0.1", int(port) + offset)))


def port_of(address):
    return address and address.rsplit(":", 1)[1]


def fetch(url, body=None):
    with urllib.request.urlopen(url, body and json.dumps(body).encode(), timeout=30) as reply:
        return json.load(reply)


def serve(port, routes):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = routes[self.path]() if self.path in routes else (404, {})
            text = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text)

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever).start()


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def etcd(call, body):
    return fetch(f"{os.environ['ETCD_ENDPOINTS']}/v3/kv/{call}", body)


def greet_nats():
    if "NATS_SERVER" in os.environ:
        host, port = os.environ["NATS_SERVER"].removeprefix("nats://").split(":")
        HELD.append(socket.create_connection((host, int(port))))
        assert HELD[-1].recv(4096).startswith(b"INFO ")


def instances():
    reply = etcd("range", {"key": encoded("instances/"), "range_end": encoded("instances0")})
    return [json.loads(base64.b64decode(pair["value"])) for pair in reply.get("kvs", [])]


def complete_through(urls):
    return 200, [fetch(f"{url}/v1/completions", {"prompt": "a"}) for url in urls][-1]


def dynamo_frontend():
    greet_nats()
    serve(
        option("--http-port"),
        {
            "/health": lambda: (200, {"instances": instances()}),
            "/v1/completions": lambda: complete_through(instance["url"] for instance in instances()),
        },
    )


def router():
    hold(option("--prometheus-port", 29000))
    urls = [word for word in ARGUMENTS if word.startswith("http://")]
    for url in urls:
        fetch(f"{url}/health")
    prefill, decode = ARGUMENTS.count("--prefill"), ARGUMENTS.count("--decode")
    stats = {"prefill_count": prefill, "decode_count": decode, "regular_count": len(urls) - prefill - decode}
    serve(
        option("--port"),
        {"/workers": lambda: (200, {"stats": stats}), "/v1/completions": lambda: complete_through(urls)},
    )


def hold_ports_of_worker(role, is_leader):
    replicas = int(option("--data-parallel-size-local", 1))
    first_replica = int(option("--data-parallel-start-rank", 0))
    hold(option("--nccl-port"))
    hold(os.environ.get("VLLM_PORT"), 4)
    if role != "agg" and "VLLM_NIXL_SIDE_CHANNEL_PORT" in os.environ:
        hold(int(os.environ["VLLM_NIXL_SIDE_CHANNEL_PORT"]) + first_replica, replicas)
    if events := option("--kv-events-config"):
        hold(port_of(json.loads(events)["endpoint"]))
    if not is_leader or first_replica > 0:
        return
    hold(port_of(option("--dist-init-addr")), 7)
    hold(option("--data-parallel-rpc-port"))
    hold(option("--master-port", option("--master-addr") and 29501) or os.environ.get("MASTER_PORT"))
    if role == "prefill" and "sglang" in MODULE:
        hold(option("--disaggregation-bootstrap-port", 8998))


def act_out_fault(role):
    """A fault names a role, and for an MPI step also a task."""
    who, _, fault = os.environ.get("STAND_IN_FAULT", "").partition(":")
    if who not in (role, f"{role}{os.environ.get('PMIX_RANK')}"):
        return
    if fault == "oom":
        print("Traceback (most recent call last):")
        print("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", flush=True)
        os._exit(1)
    threading.Event().wait()


def worker():
    role = option("--disaggregation-mode", "agg")
    is_leader = option("--node-rank", "0") == "0" and os.environ.get("PMIX_RANK", "0") == "0"
    for flag in ("--extra-engine-args", "--config"):
        assert option(flag) is None or Path(option(flag)).read_text()
    model = option("--model-path") or option("--model") or ARGUMENTS[1]
    assert not model.startswith("/") or (Path(model) / "config.json").exists(), f"{model} holds no model"
    hold_ports_of_worker(role, is_leader)
    if not is_leader:
        act_out_fault(role)
        return

    loaded = threading.Event()
    on_dynamo = MODULE.startswith("dynamo.")
    port = os.environ["DYN_SYSTEM_PORT"] if on_dynamo else option("--port")
    completion = {"choices": [{"text": "b"}], "usage": {"completion_tokens": 1}}
    routes = {
        "/health": lambda: (200 if loaded.is_set() else 503, {}),
        "/v1/models": lambda: (200, {"data": [{"id": option("--served-model-name", model)}]}),
        "/v1/completions": lambda: (200 if loaded.is_set() else 503, completion),
    }
    serve(port, routes)
    print("Loading safetensors checkpoint shards: 100% Completed | 1/1", flush=True)
    act_out_fault(role)
    while not Path(os.environ.get("STAND_IN_GATE", "/")).exists():
        time.sleep(0.05)
    loaded.set()
    if on_dynamo:
        greet_nats()
        component = "prefill" if role == "prefill" else "backend"
        instance = {"component": component, "endpoint": "generate", "url": f"http://127.0.0.1:{port}"}
        etcd("put", {"key": encoded(f"instances/{port}"), "value": encoded(json.dumps(instance))})


def mooncake_master():
    for flag in ("--port", "--http_metadata_server_port", "--metrics_port"):
        hold(option(flag))


PROGRAMS = {
    "dynamo.frontend": dynamo_frontend,
    "sglang_router.launch_router": router,
    "mooncake_master": mooncake_master,
}

try:
    PROGRAMS.get(MODULE, worker)()
except OSError as error:
    print(f"{type(error).__name__}: {error}", flush=True)
    os._exit(1)
record = {"module": MODULE, "arguments": sys.argv[2:], "env": dict(os.environ)}
written = Path(os.environ["STAND_IN_RECORDS"]) / uuid.uuid4().hex
written.write_text(json.dumps(record))
written.rename(written.with_suffix(".json"))
threading.Event().wait()
