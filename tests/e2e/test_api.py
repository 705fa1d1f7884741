"""Tokens, limits, paging, idempotence, events and files."""

import json
import re
import socket
import ssl
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import RESULT, recipe, run, until

ROLES = ("anyone", "viewer", "bot", "operator")


def raw(site, data):
    connection = socket.create_connection(("127.0.0.1", int(site.url.split(":")[2])), timeout=60)
    connection.sendall(data)
    return connection


def status_of(connection):
    with connection:
        return int(connection.makefile("rb").readline().split()[1])


def test_every_route_with_no_token_and_with_each_role(site):
    site.start({"a": recipe()})
    site.finish(site.submit())
    assert site.state.joinpath("operator.token").stat().st_mode & 0o777 == 0o600
    tokens = {role: site.post("/v1/admin/tokens", 201, name=role, role=role)["token"] for role in ROLES[1:]}
    for template, operations in site.get("/openapi.json")["paths"].items():
        for method, operation in operations.items():
            path = re.sub(
                r"{\w+}",
                "999" if method == "delete" else "1",
                template.replace("{name}", "lab" if "clusters" in template else "h200").replace("{path}", "job.log"),
            )
            if template == "/v1/history":
                path += "?key=a"
            for role in ROLES:
                if template == "/v1/events" and role != "anyone":
                    continue
                status = site.request(method.upper(), path, token=tokens.get(role)).status
                allowed = ROLES.index(role) >= ROLES.index(operation["x-role"])
                if re.search("github|slack", template):
                    assert status == 401
                elif allowed:
                    assert status == 200 or (method != "get" and status in (400, 404, 409)), (
                        method,
                        path,
                        role,
                        status,
                    )
                else:
                    assert status == (401 if role == "anyone" else 403), (method, path, role)
    site.cli("admin", "tokens", "revoke", "2")
    assert site.request("GET", "/v1/pools", token=tokens["viewer"]).status == 401
    assert tokens["bot"].encode() not in b"".join(f.read_bytes() for f in site.state.glob("sweepd.db*"))
    assert ("operator", "revoke-token") in [(e["actor"], e["action"]) for e in site.get("/v1/admin/audit")["items"]]


def test_bad_requests_get_a_clear_4xx_while_others_are_served(site):
    site.config["limits"] = {"body-size": "100KB", "header-time": "2s"}
    site.start({"a": recipe()})
    stalled = [
        raw(site, b"GET /healthz HTTP/1.1\r\nHost:"),
        raw(site, b"POST /v1/sweeps HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"),
    ]
    assert site.get("/readyz") == {"status": "ready"}
    assert site.request("POST", "/v1/sweeps", b" " * 200_000).status == 413
    for body, word in (
        (b"[" * 50_000, "deep"),
        (b"{", "JSON"),
        (b"[]", "object"),
        (b'{"keys":["a"],"keys":["b"]}', "keys"),
        (b'{"kyes":["a"]}', "did you mean `keys`"),
        (b'{"keys":["a"],"pr":-1}', "pr"),
        (b'{"keys":["a"],"conc":[2.5]}', "conc"),
    ):
        reply = site.request("POST", "/v1/sweeps", body)
        assert (reply.status, word in reply.json["detail"]) == (400, True), reply.text
    for path in ("/v1/sweeps?limit=1001", "/v1/sweeps?state=done", "/v1/sweeps?cursor=x", "/v1/sweeps?key=%zz"):
        site.get(path, 400)
    for path in ("/v1/sweeps/99999999999999999999", "/v1/points/x", "/v1/nothing"):
        site.get(path, 404)
    assert site.request("DELETE", "/v1/sweeps").headers["Allow"] == "GET, POST"
    assert (
        status_of(raw(site, b"\x16\x03 nonsense\r\n\r\n"))
        == status_of(raw(site, b"GET / HTTP/1.1\r\nA: " + b"a" * 40_000 + b"\r\n\r\n"))
        == 400
    )
    assert [status_of(connection) for connection in stalled] == [400, 400]
    assert site.request("POST", "/v1/sweeps", b'\xef\xbb\xbf{"keys":["a"]}').status == 201


def test_connections_and_request_rate_are_limited(site):
    site.config["limits"] = {"connections": 8, "requests-per-second": 5}
    site.start({"a": recipe()})
    until(lambda: 429 in [site.request("GET", "/v1/pools").status for _ in range(12)])
    idle = [raw(site, b"") for _ in range(8)]
    assert "connections" in site.request("GET", "/healthz", token=None).json["detail"]
    for connection in idle:
        connection.close()
    until(lambda: site.request("GET", "/healthz", token=None).status == 200)


def test_an_idempotency_key_gives_one_sweep_also_after_a_restart(site):
    def submit(keys):
        return site.request("POST", "/v1/sweeps", {"keys": keys}, headers={"Idempotency-Key": "one"})

    site.start({"a": recipe()})
    with ThreadPoolExecutor(6) as pool:
        assert {(r.status, r.json["id"]) for r in pool.map(submit, [["a"]] * 6)} == {(201, 1)}
    site.kill()
    site.start()
    assert (submit(["a"]).json["id"], submit(["*"]).status) == (1, 422)
    assert len(site.get("/v1/sweeps")["items"]) == 1


def test_lists_page_and_filter(site):
    site.cluster["pools"]["b300"] = {**site.pool, "runners": ["b300"]}
    site.pool["runners"] = ["h200"]
    site.start(
        {"a": recipe([1, 2, 3]), "b": recipe(runner="b300")}, {"run": f"[ $RUNNER_TYPE = h200 ] || exit 127\n{RESULT}"}
    )
    site.finish(site.submit("a", pr=5))
    site.finish(site.submit("b"), "failed")
    first = site.get("/v1/sweeps/1/points?limit=2")
    second = site.get(f"/v1/sweeps/1/points?limit=2&cursor={first['next']}")
    assert ([p["id"] for p in first["items"] + second["items"]], second["next"]) == ([1, 2, 3], None)
    for query, sweep in (("state=failed", 2), ("pr=5", 1), ("key=[a]*", 1), ("sku=b300", 2), ("cause=bad-config", 2)):
        assert [s["id"] for s in site.get(f"/v1/sweeps?{query}")["items"]] == [sweep]
        assert {p["sweep_id"] for p in site.get(f"/v1/points?{query}")["items"]} == {sweep}
    assert site.get("/v1/sweeps?key=%27%20OR%201=1--")["items"] == []


def test_events_resume_where_they_stopped(site):
    def events(after, count):
        connection = site.connect()
        connection.request(
            "GET", "/v1/events", headers={"Authorization": f"Bearer {site.token}", "Last-Event-ID": str(after)}
        )
        stream, found = connection.getresponse(), []
        while len(found) < count:
            if (line := stream.readline()).startswith(b"id: "):
                stream.readline()
                found.append((int(line[4:]), json.loads(stream.readline()[6:])))
        connection.close()
        return found

    site.start({"a": recipe()})
    site.submit()
    seen = events(0, 5)
    assert (seen[0][1]["type"], seen[0][1]["state"]) == ("sweep", "queued")
    site.stop()
    site.start()
    assert events(seen[1][0], 3) == seen[2:]


@pytest.mark.parametrize("kept", [False, True])
def test_logs_and_files_never_lead_out_of_the_attempt(site, kept):
    script = f"seq 1000; mkdir ../artifacts; for d in results ../artifacts; do ln -s {site.state}/operator.token $d/link.log; ln -s {site.state} $d/folder; done; echo linked\n"
    site.start({"a": recipe()}, {"run": script + (RESULT if kept else "sleep 1000")})
    site.submit()
    until(lambda: site.points(1)[0]["attempts"] and "linked" in site.get("/v1/attempts/1/log"))
    until(lambda: not kept or not list(site.folder.glob("work/attempts/*")))
    assert not any("link" in f["name"] or "folder" in f["name"] for f in site.get("/v1/attempts/1/artifacts")["items"])
    for name in (
        "artifacts/link.log",
        "artifacts/results/link.log",
        "artifacts/folder/operator.token",
        "../../operator.token",
        "%2e%2e%2f%2e%2e%2foperator.token",
        f"/{site.state}/operator.token",
    ):
        site.get(f"/v1/attempts/1/artifacts/{name}", 404)
    whole = site.get("/v1/attempts/1/log")
    assert site.get("/v1/attempts/1/log?tail=3").splitlines() == whole.splitlines()[-3:]
    part = site.request("GET", "/v1/attempts/1/log", headers={"Range": "bytes=10-19"})
    assert (part.status, part.text) == (206, whole[10:20])
    assert site.request("GET", "/v1/attempts/1/log", headers={"Range": "bytes=999999-"}).status == 416


def test_tls_and_the_refusal_to_go_without_it(site):
    site.commit({"a": recipe()})
    site.config["listen"] = "0.0.0.0:0"
    site.write_config()
    assert "allow-plain-http" in site.cli("check", code=2).stdout
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
        cwd=site.folder,
    )
    site.config |= {"listen": "127.0.0.1:0", "tls": {"certificate": "cert.pem", "key": "key.pem"}}
    site.start()
    assert "certificate" in site.cli("status", code=1).stderr
    site.env["SSL_CERT_FILE"] = str(site.folder / "cert.pem")
    site.cli("submit", "a", "--wait")
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=site.folder / "cert.pem")),
    )
    assert json.load(opener.open(f"{site.url}/healthz")) == {"status": "ok"}
