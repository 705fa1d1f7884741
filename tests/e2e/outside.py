"""Stand-ins on loopback for GitHub, Slack, a webhook's receiver and a proxy."""

import asyncio
import contextlib
import hashlib
import hmac
import http.server
import json
import queue
import re
import select
import socket
import threading
import time
import traceback
import uuid
from urllib.parse import parse_qs, urlsplit

import jwt
import websockets
from github_description import check_request, whole_reply
from harness import until
from test_reuse import prepare

SECRET = b"shared secret"
APP_ID = 4242
BOT = {"login": "sweepd-bot"}


def signed(message):
    return hmac.new(SECRET, message, hashlib.sha256).hexdigest()


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Outside(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.RLock()
        self.calls, self.faults, self.answered = [], [], []
        self.pulls, self.comments, self.events, self.check_runs = {}, {}, [], []
        self.permissions = {"maintainer": "write", "reader": "read", "sweepd-bot": "write"}
        self.tokens = {"outside-token"}
        self.app_key = None
        self.app_permissions = {"metadata": "read", "contents": "read", "pull_requests": "write", "checks": "write"}
        self.slack_errors, self.socket_url = {}, None
        self.trouble = self.broken = self.forbidden = self.moved = None

    def sent(self, part):
        return [body for method, path, body, _ in list(self.calls) if part in path and method != "GET"]

    def comment(self, number=7):
        ours = [c["body"] for c in self.comments_of(number) if c["user"] == BOT]
        assert len(ours) <= 1
        return "".join(ours)

    def comments_of(self, number):
        return [c for c in list(self.comments.values()) if c["issue_url"].endswith(f"/{number}")]

    def add_comment(self, number, body, user, **fields):
        with self.lock:
            comment = {
                "id": max(self.comments, default=0) + 1,
                "body": body,
                "user": user,
                "created_at": now(),
                "updated_at": now(),
                "issue_url": f"{self.url}/repos/org/repo/issues/{number}",
                "html_url": f"{self.url}/org/repo/pull/{number}",
                **fields,
            }
            self.comments[comment["id"]] = comment
            return comment

    def as_app(self, path, bearer):
        claims = jwt.decode(bearer, self.app_key, algorithms=["RS256"], issuer=str(APP_ID))
        assert claims["exp"] <= time.time() + 600
        if path.endswith("/installation"):
            return 200, {"id": 9, "app_id": APP_ID, "permissions": self.app_permissions}
        token = f"ghs_{uuid.uuid4().hex * 3}"
        self.tokens.add(token)
        return 201, {"token": token}

    def read(self, path, query):
        """None where there is nothing."""
        if match := re.fullmatch(r"/collaborators/(.+)/permission", path):
            return self.permissions.get(match[1]) and {"permission": self.permissions[match[1]]}
        if match := re.fullmatch(r"/pulls/(\d+)", path):
            return self.pulls.get(int(match[1]))
        if match := re.fullmatch(r"/issues/comments/(\d+)", path):
            return self.comments.get(int(match[1]))
        if match := re.fullmatch(r"/issues/(\d+)/comments", path):
            return self.comments_of(match[1])
        if match := re.fullmatch(r"/commits/(\w+)/check-runs", path):
            runs = [r for r in self.check_runs if (r["head_sha"], r["name"]) == (match[1], query["check_name"])]
            return {"check_runs": runs[-1:]}
        if path == "/pulls":
            listed = [{k: v for k, v in pull.items() if k != "merged"} for pull in self.pulls.values()]
            return sorted(listed, key=lambda pull: pull["updated_at"], reverse=True)
        if path == "/issues/comments":
            later = [c for c in self.comments.values() if c["updated_at"] > query["since"]]
            return sorted(later, key=lambda comment: comment["updated_at"])
        if path == "/issues/events":
            return self.events[::-1]
        return [] if path else {"full_name": "org/repo"}

    def write(self, method, path, body):
        last = path.split("/")[-1]
        if "/check-runs" in path:
            assert self.app_key, "only an App may write check runs"
            assert (body["status"] == "completed") == ("conclusion" in body)
            if method == "POST":
                self.check_runs.append({"id": len(self.check_runs) + 1})
            run = self.check_runs[-1 if method == "POST" else int(last) - 1]
            run.update(body)
            return run
        if method == "PATCH":
            self.comments[int(last)].update(body)
            return self.comments[int(last)]
        if last == "comments":
            app = {"performed_via_github_app": {"id": APP_ID}} if self.app_key else {}
            return self.add_comment(path.split("/")[-2], body["body"], BOT, **app)
        return body

    def github(self, method, target, headers, body):
        check_request(method, target, body)
        url = urlsplit(target)
        query = {name: value for name, (value,) in parse_qs(url.query).items()}
        bearer = headers["Authorization"].removeprefix("Bearer ")
        path, extra = url.path.removeprefix("/repos/org/repo"), {}
        if "/installation" in path:
            status, value = self.as_app(path, bearer)
        elif bearer not in self.tokens:
            return 401, {}, {"message": "Bad credentials"}
        elif self.forbidden and self.forbidden in path:
            return 403, {}, {"message": "Resource not accessible by personal access token"}
        elif method != "GET":
            status, value = 201 if method == "POST" else 200, self.write(method, path, body)
        elif (value := self.read(path, query)) is None:
            return 404, {}, {"message": "Not Found"}
        else:
            status = 200
        if isinstance(value, list):
            end = int(query.get("page", 1)) * int(query["per_page"])
            if end < len(value):
                extra["Link"] = f'<{self.url}{url.path}>; rel="next"'
            value = value[end - int(query["per_page"]) : end]
        extra["ETag"] = f'"{hashlib.sha256(json.dumps([bearer, value]).encode()).hexdigest()}"'
        if headers["If-None-Match"] == extra["ETag"]:
            return 304, extra, None
        return status, extra, whole_reply(method, target, status, value)

    def slack(self, path, body):
        error = self.slack_errors.get((body or {}).get("channel", path))
        reply = {"ok": False, "error": error} if error else {"ok": True, "url": self.socket_url}
        return 200, {"X-OAuth-Scopes": "commands,chat:write"}, reply

    def answer(self, method, target, headers, raw):
        body = json.loads(raw) if raw.startswith(b"{") else None
        if self.broken and self.broken in target:
            self.calls.append(("broken", "", None, None))
            return 502, {}, {}
        if self.trouble and method != "GET":
            self.calls.append(("refused", "", time.monotonic(), None))
            return *self.trouble, {}
        if self.moved and target.startswith("/repos/org/old"):
            return 307, {"Location": self.moved + target.replace("/old", "/repo")}, {}
        self.calls.append((method, target, body, (headers, raw)))
        if target.startswith(("/repos/", "/app/")):
            return self.github(method, target, headers, body)
        return self.slack(target, body)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        outside = self.server
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        target = url._replace(scheme="", netloc="").geturl()
        try:
            with outside.lock:
                status, headers, reply = outside.answer(self.command, target, self.headers, raw)
        except Exception:  # noqa: BLE001 - the fixture fails the test with it
            outside.faults.append(traceback.format_exc()[-1500:])
            status, headers, reply = 422, {}, {}
        outside.answered.append((self.path, status))
        self.send_response(status)
        for name, value in {**headers, "Content-Type": "application/json"}.items():
            self.send_header(name, value)
        self.end_headers()
        if reply is not None:
            self.wfile.write(json.dumps(reply).encode())

    do_POST = do_PATCH = do_GET

    def do_CONNECT(self):
        """As a proxy, which takes every host for this one."""
        self.server.answered.append((f"CONNECT {self.path}", 200))
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            with contextlib.suppress(OSError):
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with Outside() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
    assert not server.faults, "\n".join(server.faults[:3])


class SlackSockets:
    """The WebSocket side of Socket Mode."""

    def __init__(self, tls=None):
        self.connections, self.received = [], queue.Queue()
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

        async def listen():
            return await websockets.serve(self.serve, "127.0.0.1", 0, ssl=tls, ping_interval=0.2, close_timeout=1)

        self.server = self.call(listen())
        self.port = self.server.sockets[0].getsockname()[1]

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(30)

    async def serve(self, connection):
        await connection.send(json.dumps({"type": "hello", "num_connections": 1}))
        self.connections.append(connection)
        with contextlib.suppress(websockets.ConnectionClosed):
            async for message in connection:
                self.received.put(json.loads(message))

    def send(self, message):
        self.call(until(lambda: self.connections)[-1].send(json.dumps(message)))

    def command(self, text, response_url, trigger=None, user="U1"):
        """Gives the reply in the acknowledgement."""
        envelope = str(uuid.uuid4())
        payload = {"command": "/sweep", "text": text, "user_id": user, "channel_id": "C1", "response_url": response_url}
        payload["trigger_id"] = trigger or envelope
        self.send(
            {"type": "slash_commands", "envelope_id": envelope, "accepts_response_payload": True, "payload": payload}
        )
        acknowledgement = self.received.get(timeout=30)
        assert acknowledgement["envelope_id"] == envelope
        return acknowledgement["payload"]["text"]

    def close(self):
        self.loop.call_soon_threadsafe(self.server.close)
        self.call(self.server.wait_closed())
        self.loop.call_soon_threadsafe(self.loop.stop)


def start_with_clone(site):
    """`site.repo` plays GitHub's copy, and the daemon has only a clone of main."""
    site.git("clone", "-q", "--single-branch", "-b", "main", f"file://{site.repo}", site.folder / "clone")
    site.config["repository"] = "clone"
    site.start()


class Pull:
    """A pull request of the branch `pr`. Without a webhook secret, only polls learn of it."""

    def __init__(self, site, outside, source="org/repo", number=7):
        self.site, self.outside, self.source, self.number = site, outside, source, number
        self.labels, self.fields = [], {}
        if site.process is None:
            prepare(site)
            start_with_clone(site)

    def deliver(self, event, payload, delivery=None, status=202):
        if "webhook-secret-file" not in self.site.config["github"]:
            return
        body = json.dumps(
            {"repository": {"full_name": "org/repo"}, "sender": {"login": "maintainer"}, **payload}
        ).encode()
        headers = {
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
            "X-Hub-Signature-256": f"sha256={signed(body)}",
        }
        assert self.site.request("POST", "/v1/chatops/github", body, token=None, headers=headers).status == status

    def event(self, action, label=None, changes=None, **fields):
        self.head = self.site.git("rev-parse", "pr")
        self.site.git("update-ref", f"refs/pull/{self.number}/head", self.head)
        self.fields |= fields
        if label:
            self.labels = [{"name": label}] if action == "labeled" else []
            issue = {"number": self.number, "pull_request": {}}
            event = {"id": len(self.outside.events) + 1, "event": action, "label": {"name": label}, "issue": issue}
            self.outside.events.append({**event, "created_at": now()})
        pull = self.outside.pulls[self.number] = {
            "number": self.number,
            "state": "closed" if action == "closed" else "open",
            "labels": self.labels,
            "updated_at": now(),
            "closed_at": now() if action == "closed" else None,
            "merged_at": now() if fields.get("merged") else None,
            "head": {"sha": self.head, "repo": {"full_name": self.source}},
            "base": {"ref": "main"},
            **self.fields,
        }
        payload = {
            "action": action,
            "number": self.number,
            "label": {"name": label},
            "changes": changes,
            "pull_request": pull,
        }
        self.deliver("pull_request", payload)
        return payload

    def say(self, text, association="MEMBER", login="maintainer", **options):
        """Gives the comment's id."""
        comment = self.outside.add_comment(
            self.number, text, {"login": login, "type": "User"}, author_association=association
        )
        issue = {"number": self.number, "pull_request": {}}
        self.deliver("issue_comment", {"action": "created", "issue": issue, "comment": comment}, **options)
        return comment["id"]

    def answer_to(self, text, **options):
        """Comments, and gives sweepd's reaction."""
        comment = self.say(text, **options)
        return until(lambda: self.outside.sent(f"/comments/{comment}/reactions"), "a reaction")[0]["content"]

    def change_main(self, files):
        self.site.git("checkout", "-q", "main")
        self.site.commit(files=files)
        self.site.git("checkout", "-q", "pr")

    def merge(self, how="--no-ff"):
        self.site.git("checkout", "-q", "main")
        if how == "rebase":
            self.site.git("cherry-pick", "main..pr")
        else:
            self.site.git("merge", "-q", how, "pr")
        if how == "--squash":
            self.site.commit()
        self.merge_commit = self.site.git("rev-parse", "main")
        self.site.git("checkout", "-q", "pr")
        return self.event("closed", merged=True, merge_commit_sha=self.merge_commit)

    def shows(self, text):
        until(lambda: text in self.outside.comment(self.number), f"`{text}` in the comment")

    def has_status(self, state):
        until(
            lambda: [s["state"] for s in self.outside.sent(f"/statuses/{self.head}")][-1:] == [state],
            f"the status {state}",
        )

    def sweeps(self):
        return [s["state"] for s in reversed(self.site.get("/v1/sweeps")["items"])]

    def published(self):
        return [s for s in self.site.get(f"/v1/sweeps?pr={self.number}")["items"] if s["published_at"]]
