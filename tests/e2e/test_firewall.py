"""GitHub and Slack with no route inward: polls, an App, Socket Mode and a proxy."""

import ssl
import subprocess

import pytest
from harness import ROOT, recipe, run, until
from outside import APP_ID, Pull, SlackSockets, now


@pytest.fixture
def polled(site, outside):
    del site.config["github"]["webhook-secret-file"]
    site.config["github"]["poll-interval"] = "100ms"


@pytest.fixture
def app(site, outside):
    key = site.folder / "app.pem"
    run("openssl", "genrsa", "-traditional", "-out", key, "2048")
    outside.app_key = run("openssl", "rsa", "-in", key, "-pubout").stdout
    outside.tokens.clear()
    del site.config["github"]["token-file"], site.config["github"]["login"]
    site.config["github"]["app"] = {"id": APP_ID, "key-file": "app.pem"}


def await_polls(outside, count):
    """Gives the statuses of the replies meanwhile."""
    start = len(outside.answered)
    until(lambda: sum("/issues/events" in path for path, _ in outside.answered[start:]) >= count, "polls")
    return {status for _, status in outside.answered[start:]}


def test_polls_follow_a_pull_request_and_an_idle_repository_costs_nothing(site, outside, polled):
    pull = Pull(site, outside)
    await_polls(outside, 1)
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 succeeded")
    with outside.lock:
        pull.event("unlabeled", "full-sweep-enabled")
        pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 2 succeeded")
    pull.merge()
    pull.shows("are published")
    until(lambda: await_polls(outside, 5) == {304}, "polls that cost nothing")
    assert len(pull.sweeps()) == 2


@pytest.mark.parametrize("has_webhooks", [False, True])
def test_a_command_is_obeyed_once_also_after_a_stop(site, outside, has_webhooks):
    site.config["github"]["poll-interval"] = "100ms"
    if not has_webhooks:
        del site.config["github"]["webhook-secret-file"]
    pull = Pull(site, outside)
    await_polls(outside, 2)
    pull.event("opened")
    assert pull.answer_to("/sweep run --fresh") == "+1"
    site.stop()
    missed = outside.add_comment(7, "/sweep run --fresh", {"login": "maintainer"})
    site.start()
    pull.shows("Sweep 2 succeeded")
    site.kill()
    missed.update(body="A typo is mended.\n/sweep run --fresh", updated_at=now())
    site.start()
    await_polls(outside, 3)
    assert pull.answer_to("/sweep help") == "+1"
    assert len(pull.sweeps()) == 2


def test_a_cancel_that_followed_a_label_during_a_stop_is_obeyed(site, outside, polled):
    pull = Pull(site, outside)
    await_polls(outside, 2)
    site.post("/v1/admin/pools/h200/pause")
    site.stop()
    pull.event("labeled", "full-sweep-enabled")
    pull.say("/sweep cancel")
    site.start()
    until(lambda: pull.sweeps() == ["cancelled"])


def test_a_command_from_while_commands_were_off_is_never_obeyed(site, outside, polled):
    site.config["github"]["commands"] = False
    pull = Pull(site, outside)
    await_polls(outside, 2)
    pull.event("opened")
    pull.say("/sweep run")
    written = now()
    until(lambda: now() > written)
    await_polls(outside, 3)
    site.stop()
    site.config["github"]["commands"] = True
    site.start()
    assert pull.answer_to("/sweep help") == "+1"
    assert pull.sweeps() == []


def test_a_deleted_comment_ends_its_standing_reuse(site, outside, polled):
    pull = Pull(site, outside)
    await_polls(outside, 1)
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 succeeded")
    comment = pull.say("/use 1")
    pull.shows("Reused sweep 1")
    del outside.comments[comment]
    site.commit(files={"README.md": "words"})
    pull.event("synchronize")
    pull.shows("Sweep 3 succeeded")
    assert site.sweep(3)["reused_run_id"] is None


def test_an_app_reports_in_a_check_run_and_renews_its_token(site, outside, polled, app):
    pull = Pull(site, outside)
    await_polls(outside, 1)
    site.post("/v1/admin/pools/h200/pause")
    pull.event("labeled", "full-sweep-enabled")
    until(lambda: outside.check_runs)
    outside.tokens.clear()
    site.post("/v1/admin/pools/h200/resume")
    until(lambda: outside.check_runs[0].get("conclusion") == "success")
    (check,) = outside.check_runs
    assert (check["name"], check["head_sha"], check["external_id"]) == ("sweepd", pull.head, "1")
    assert "| 400.0 | 50.0 |" in check["output"]["summary"]
    assert outside.sent("/statuses/") == []


def test_check_names_what_an_app_lacks(site, outside, polled, app):
    site.commit({"a": recipe()})
    site.write_config()
    assert "can read the secrets for GitHub and Slack" in site.cli("check").stdout
    outside.app_permissions["checks"] = "read"
    assert "lacks the permission `checks: write`" in site.cli("check", code=2).stdout
    (site.folder / "app.pem").write_text("no key")
    assert "no private RSA key" in site.cli("check", "--offline", code=2).stdout


def test_check_names_what_a_token_or_git_lacks(site, outside):
    site.commit({"a": recipe()})
    site.write_config()
    site.command("git", '[ "$1" != --version ] && exec /usr/bin/git "$@"; echo git version 2.37.1')
    outside.forbidden = "/pulls"
    outside.slack_errors["/auth.test"] = "invalid_auth"
    printed = site.cli("check", code=2).stdout
    assert all(part in printed for part in ("permission `pull_requests`", "invalid_auth", "install 2.38"))


def test_slacks_own_client_understands_the_stand_in(outside):
    sockets = SlackSockets()
    outside.socket_url = f"ws://127.0.0.1:{sockets.port}/link"
    with subprocess.Popen(["node", ROOT / "tests/outside/slack-client.mjs", outside.url + "/"]) as client:
        try:
            assert sockets.command("help", outside.url) == "U1 said help"
        finally:
            client.kill()
    sockets.close()


def test_slack_and_github_through_a_proxy(site, outside, polled):
    key, certificate = site.folder / "key.pem", site.folder / "certificate.pem"
    name = ["-subj", "/CN=slack.test", "-addext", "subjectAltName=DNS:slack.test"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, *name)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    sockets = SlackSockets(tls)
    outside.socket_url = f"wss://slack.test:{sockets.port}/link?ticket=1"
    site.env |= {
        "http_proxy": outside.url,
        "https_proxy": outside.url,
        "no_proxy": "",
        "SSL_CERT_FILE": str(certificate),
    }
    site.config["github"]["api-url"] = "http://github.test"
    site.config["slack"] = {
        "app-token-file": "token",
        "token-file": "token",
        "api-url": "http://slack.test",
        "users": ["U1"],
    }
    outside.slack_errors |= {"C1": "not_in_channel", "/respond": "expired_url"}
    site.start({"a": recipe()})

    respond = f"{outside.url}/respond"
    assert "not among" in sockets.command("run a", respond, user="U2")
    assert sockets.command("run a", respond, trigger="same") == "On it."
    sockets.send({"type": "disconnect", "reason": "refresh_requested"})
    until(lambda: len(sockets.connections) == 2)
    assert sockets.command("run a", respond, trigger="same") == "On it."
    sockets.call(sockets.connections[-1].close())
    until(lambda: len(sockets.connections) == 3)

    until(lambda: any(m["channel"] == "U1" and "succeeded" in m["text"] for m in outside.sent("/chat.postMessage")))
    assert len(site.get("/v1/sweeps")["items"]) == 1
    proxied = [path for path, _ in outside.answered]
    assert f"CONNECT slack.test:{sockets.port}" in proxied
    assert any(path.startswith("http://github.test/repos/") for path in proxied)
    site.stop()
    sockets.close()
