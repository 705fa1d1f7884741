"""Chat commands, against stand-ins for GitHub, Slack and a webhook on loopback."""

import hashlib
import hmac
import http.server
import json
import threading
import time
import uuid
from urllib.parse import urlencode

import pytest
from harness import RESULT, recipe, served, until
from test_reuse import merge_main, prepare

SECRET = b"shared secret"


def signed(message):
    return hmac.new(SECRET, message, hashlib.sha256).hexdigest()


class Outside(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.comments = [
            {"id": n, "user": {"login": "someone"}, "body": "<!-- sweepd --> forged"} for n in range(1, 101)
        ]
        self.pull = None
        self.trouble = None
        self.broken = None

    def sent(self, part):
        return [body for method, path, body, _ in list(self.calls) if part in path and method != "GET"]

    def comment(self):
        ours = [c["body"] for c in self.comments if c["user"]["login"] == "sweepd-bot"]
        assert len(ours) <= 1
        return "".join(ours)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        outside, body = self.server, json.loads(raw or "null")
        status, headers, reply = 200, {}, {"ok": True}
        if outside.broken and outside.broken in self.path:
            status = 502
            outside.calls.append(("broken", "", None, None))
        elif outside.trouble and self.command != "GET":
            status, headers = outside.trouble
            outside.calls.append(("refused", "", time.monotonic(), None))
        else:
            outside.calls.append((self.command, self.path, body, (self.headers, raw)))
            reply = self.answer(outside, body) or ([] if self.command == "GET" else reply)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_POST = do_PATCH = do_GET

    def answer(self, outside, body):
        if self.path.endswith("/pulls/7"):
            return outside.pull
        if self.command == "GET":
            page = int(self.path.split("&page=")[1])
            return outside.comments[page * 100 - 100 : page * 100]
        if self.path.endswith("/issues/7/comments"):
            outside.comments.append({"id": len(outside.comments) + 1, "user": {"login": "sweepd-bot"}, **body})
            return outside.comments[-1]
        if self.command == "PATCH":
            outside.comments[int(self.path.split("/")[-1]) - 1].update(body)
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def outside(site):
    (site.folder / "secret").write_bytes(SECRET + b"\n")
    (site.folder / "token").write_text("outside-token")
    with Outside() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site.config |= {
            "github": {
                "repository": "org/repo",
                "api-url": server.url,
                "token-file": "token",
                "webhook-secret-file": "secret",
                "login": "sweepd-bot",
                "comment-interval": "0s",
            },
            "slack": {"signing-secret-file": "secret", "token-file": "token", "api-url": server.url, "users": ["U1"]},
            "webhooks": [{"url": f"{server.url}/hook", "secret-file": "secret"}],
        }
        yield server
        server.shutdown()


class Pull:
    """Pull request 7. Its commits are in `site.repo`, and the daemon has only a clone of main."""

    def __init__(self, site, outside, source="org/repo"):
        self.site, self.outside, self.source = site, outside, source
        self.labels, self.clock = [], 10
        prepare(site)
        site.git("clone", "-q", "--single-branch", "-b", "main", f"file://{site.repo}", site.folder / "clone")
        site.config["repository"] = "clone"
        site.start()

    def deliver(self, event, payload, delivery=None, status=202):
        body = json.dumps(
            {"repository": {"full_name": "org/repo"}, "sender": {"login": "maintainer"}, **payload}
        ).encode()
        headers = {
            "X-GitHub-Event": event,
            "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
            "X-Hub-Signature-256": f"sha256={signed(body)}",
        }
        assert self.site.request("POST", "/v1/chatops/github", body, token=None, headers=headers).status == status

    def event(self, action, label=None, **fields):
        self.clock += 1
        self.head = self.site.git("rev-parse", "pr")
        self.site.git("update-ref", "refs/pull/7/head", self.head)
        if label:
            self.labels = [{"name": label}] if action == "labeled" else []
        self.outside.pull = {
            "number": 7,
            "state": "closed" if action == "closed" else "open",
            "labels": self.labels,
            "updated_at": f"2026-01-01T00:00:{self.clock}Z",
            "head": {"sha": self.head, "repo": {"full_name": self.source}},
            "base": {"ref": "main"},
            **fields,
        }
        payload = {"action": action, "number": 7, "label": {"name": label}, "pull_request": self.outside.pull}
        self.deliver("pull_request", payload)
        return payload

    def say(self, text, association="MEMBER", login="maintainer", **options):
        comment = {"id": 500, "body": text, "author_association": association, "user": {"login": login}}
        self.deliver(
            "issue_comment",
            {"action": "created", "issue": {"number": 7, "pull_request": {}}, "comment": comment},
            **options,
        )

    def shows(self, text):
        until(lambda: text in self.outside.comment(), f"`{text}` in the comment")

    def has_status(self, state):
        until(
            lambda: [s["state"] for s in self.outside.sent(f"/statuses/{self.head}")][-1:] == [state],
            f"the status {state}",
        )

    def sweeps(self):
        return [s["state"] for s in reversed(self.site.get("/v1/sweeps")["items"])]


def test_a_whole_pull_request(site, outside):
    pull = Pull(site, outside)
    (site.folder / "fail1").touch()
    labelled = pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 failed")
    assert "`bad-config` (recipe)" in outside.comment()
    assert f"{site.url}/#/sweeps/1" in outside.comment()
    pull.has_status("failure")

    (site.folder / "fail1").unlink()
    site.commit(files={"flags": "--mended"})
    pull.event("synchronize")
    pull.shows("Sweep 2 succeeded")
    pull.has_status("success")
    assert "| 400.0 | 50.0 |" in outside.comment()

    merge_main(site, {"lib.sh": "2\n\n\n\n"})
    site.commit(message="tidy [skip-sweep]")
    pull.event("synchronize")
    pull.shows("[skip-sweep]")
    pull.say("Looks good.\r\n\r\n /reuse-sweep-run \r\n")
    pull.shows("Reused sweep 2")
    pull.has_status("success")
    until(lambda: outside.sent("/comments/500/reactions") == [{"content": "+1"}])

    site.commit(files={"README.md": "words"})
    pull.event("synchronize")
    pull.shows("as sweep 4")
    pull.deliver("pull_request", labelled)
    pull.shows("Sweep 5 succeeded")
    assert site.sweep(5)["commit"] == pull.head

    site.git("checkout", "-q", "main")
    site.git("merge", "-q", "--no-ff", "pr")
    pull.event("closed", merged=True, merge_commit_sha=site.git("rev-parse", "main"))
    pull.shows("are published")
    (hook,) = until(lambda: [body for body in outside.sent("/hook") if body["event"] == "published"])
    assert (hook["sweep"]["commit"], hook["sweep"]["state"]) == (pull.head, "succeeded")
    headers, raw = next(call[3] for call in outside.calls if call[1] == "/hook")
    assert headers["X-Sweepd-Signature-256"] == f"sha256={signed(raw)}"


def test_a_standing_reuse_is_checked_again_and_publishes_nothing_unmeasured(site, outside):
    pull = Pull(site, outside)
    pull.event("opened")
    pull.say("/sweep run")
    pull.shows("Sweep 1 succeeded")
    pull.say("/use 1")
    pull.shows("Reused sweep 1")
    site.commit(files={"flags": "--edited"})
    pull.event("synchronize")
    pull.shows("no longer holds")
    pull.has_status("failure")
    pull.event("closed", merged=True)
    pull.shows("Nothing is published")
    assert not any(s["published_at"] for s in site.get("/v1/sweeps")["items"])


def test_a_sweep_of_other_keys_is_neither_the_status_nor_published(site, outside):
    pull = Pull(site, outside)
    (site.folder / "fail2").touch()
    pull.event("labeled", "full-sweep-enabled")
    pull.has_status("failure")
    pull.say("/sweep run old")
    pull.has_status("success")
    last = {status["context"]: status["state"] for status in outside.sent(f"/statuses/{pull.head}")}
    assert last == {"sweepd": "failure", "sweepd/keys": "success"}
    pull.event("closed", merged=True)
    pull.shows("Nothing is published")


@pytest.mark.parametrize("base", [None, ""])
def test_a_sweep_of_keys_with_an_empty_base_is_not_the_changelogs(site, outside, base):
    pull = Pull(site, outside)
    pull.event("opened")
    pull.say("/sweep help")
    pull.shows("this list")
    site.post("/v1/sweeps", 201, keys=["old"], base=base, pr=7, ref=pull.head)
    pull.has_status("success")
    assert {status["context"] for status in outside.sent(f"/statuses/{pull.head}")} == {"sweepd/keys"}


def test_a_reuse_that_no_longer_holds_leaves_a_green_sweep_to_be_published(site, outside):
    pull = Pull(site, outside)
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 succeeded")
    pull.say("/use 1")
    pull.shows("Reused sweep 1")
    site.commit(files={"flags": "--edited"})
    pull.event("synchronize")
    pull.shows("Sweep 3 succeeded")
    pull.event("closed", merged=True)
    pull.shows("sweep 3 are published")


def test_a_push_back_to_an_older_commit_supersedes(site, outside):
    pull = Pull(site, outside)
    site.post("/v1/admin/pools/h200/pause")
    site.commit(files={"flags": "--regretted"})
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1")
    site.git("reset", "-q", "--hard", "HEAD^")
    pull.event("synchronize")
    until(lambda: pull.sweeps() == ["cancelled", "queued"])


def test_commands_keep_their_order_through_an_outage(site, outside):
    pull = Pull(site, outside)
    site.post("/v1/admin/pools/h200/pause")
    pull.event("opened")
    outside.broken = "/pulls/7"
    pull.say("/sweep run")
    until(lambda: any(call[0] == "broken" for call in outside.calls))
    outside.broken = None
    pull.say("/sweep cancel")
    until(lambda: pull.sweeps() == ["cancelled"])


def test_a_message_that_keeps_failing_holds_up_no_other(site, outside):
    pull = Pull(site, outside)
    outside.broken = "/reactions"
    pull.event("opened")
    pull.say("/sweep run")
    pull.shows("Sweep 1 succeeded")
    pull.has_status("success")


def test_who_is_obeyed(site, outside):
    pull = Pull(site, outside)
    site.post("/v1/admin/pools/h200/pause")
    pull.event("opened")
    assert (
        site.request(
            "POST", "/v1/chatops/github", b"{}", token=None, headers={"X-Hub-Signature-256": "sha256=" + "0" * 64}
        ).status
        == 401
    )
    pull.say("/sweep run", association="CONTRIBUTOR")
    pull.say("/sweep run", login="sweepd-bot")
    pull.say("> /sweep run\n```\n/sweep run\n```")
    pull.say("/sweep run", delivery="same")
    pull.say("/sweep run", delivery="same", status=200)
    pull.say("/sweep why")
    pull.shows("is paused")
    assert pull.sweeps() == ["queued"]
    pull.event("closed")
    until(lambda: pull.sweeps() == ["cancelled"])


def test_a_forks_commit_runs_only_once_that_commit_is_approved(site, outside):
    pull = Pull(site, outside, source="stranger/repo")
    pull.event("labeled", "full-sweep-enabled")
    pull.shows(f"/sweep approve {pull.head}")
    reviewed = pull.head
    site.commit(files={"flags": "--sneaked-in"})
    pull.event("synchronize")
    pull.say("/sweep run")
    pull.say(f"/sweep approve {reviewed}")
    pull.shows("head is now")
    assert not site.post("/v1/chatops/command", text="/sweep run --ref refs/sweepd/pull/7/head", actor="ada", pr=7)[
        "ok"
    ]
    assert pull.sweeps() == []
    pull.say(f"/sweep approve {pull.head}")
    pull.shows("Sweep 1 succeeded")
    site.commit(files={"flags": "--again"})
    pull.event("synchronize")
    pull.shows(f"/sweep approve {pull.head}")
    assert pull.sweeps() == ["succeeded"]


def test_the_outbox_outlives_an_outage_and_a_restart(site, outside):
    outside.trouble = (429, {"Retry-After": "3"})
    del site.config["webhooks"]
    site.start({"a": recipe()})
    site.finish(site.submit(pr=7))
    refused = until(lambda: [call[2] for call in outside.calls if call[0] == "refused"])
    site.kill()
    site.start()
    assert "sweepd_outbox_backlog 0" not in site.get("/metrics")
    outside.trouble = None
    until(lambda: "Sweep 1 succeeded" in outside.comment())
    assert time.monotonic() - refused[0] >= 3
    until(lambda: "sweepd_outbox_backlog 0" in site.get("/metrics"))


def test_simulated_results_are_never_published(site, outside):
    site.start({"a": recipe()}, served(run=RESULT))
    site.finish(site.submit())
    assert "simulated" in site.post("/v1/sweeps/1/publish", 409)["detail"]
    assert until(lambda: outside.sent("/hook"))[0]["event"] == "ended"


def test_slack(site, outside):
    def slash(text, user="U1", age=0):
        body = urlencode(
            {
                "command": "/sweep",
                "text": text,
                "user_id": user,
                "channel_id": "C1",
                "response_url": f"{outside.url}/respond",
            }
        ).encode()
        stamp = str(now - age)
        return site.request(
            "POST",
            "/v1/chatops/slack",
            body,
            token=None,
            headers={
                "X-Slack-Request-Timestamp": stamp,
                "X-Slack-Signature": "v0=" + signed(f"v0:{stamp}:".encode() + body),
            },
        )

    now = int(time.time())
    site.start({"a": recipe()}, {"run": "echo '<!channel> @here `x`'; exit 127"})
    assert slash("run a", age=301).status == 401
    assert "not among" in slash("run a", user="U2").json["text"]
    assert "Usage" in slash("cancel x y").json["text"]
    assert slash("run a").status == slash("run a").status == 200
    assert "Sweep 1" in until(lambda: outside.sent("/respond"))[0]["text"]
    (ended,) = until(lambda: outside.sent("/chat.postMessage"))
    assert ended["channel"] == "C1"
    assert "channel" in ended["text"]
    assert not any(markup in ended["text"] for markup in ("<!", "@here", "`x`"))
    assert len(site.get("/v1/sweeps")["items"]) == 1


def test_commands_through_the_api(site):
    def chat(text):
        return site.post("/v1/chatops/command", text=text, actor="ada", pr=7, ref="pr")

    prepare(site)
    site.start()
    assert "2 points" in chat("/sweep plan")["text"]
    assert chat("no command here")["command"] is None
    assert "no successful full sweep" in chat("/reuse-sweep-run")["text"]
    site.finish(chat("/sweep cancel\n/sweep run a")["outcome"]["id"])
    assert site.sweep(1)["actor"] == "ada"
    assert "2 of 2" in chat("/sweep status")["text"]
    assert chat("/use 1")["outcome"]["coverage"]["identical"] == 2
    assert (chat("/use")["ok"], chat("/use")["text"]) == (False, "Usage: `/use ID`")


def test_a_doubtful_result_is_marked_in_the_pull_request(site, outside):
    pull = Pull(site, outside)
    pull.event("labeled", "full-sweep-enabled")
    until(lambda: "Doubtful results" in outside.comment())
    assert "a request had 10 output tokens, and the recipe asks for 1024" in outside.comment()
    assert "doubtful: a request had 10" in site.cli("results", 1).stdout
