"""Chat commands, against stand-ins for GitHub, Slack and a webhook on loopback."""

import time
from urllib.parse import urlencode

import pytest
from github_description import webhook_examples
from harness import RESULT, recipe, served, until
from outside import Pull, serving, signed
from test_reuse import merge_main, prepare


def test_a_whole_pull_request(site, outside):
    pull = Pull(site, outside)
    for _ in range(100):
        outside.add_comment(7, "<!-- sweepd --> forged", {"login": "someone"})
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
    assert pull.answer_to("Looks good.\r\n\r\n /reuse-sweep-run \r\n") == "+1"
    pull.shows("Reused sweep 2")
    pull.has_status("success")

    site.commit(files={"README.md": "words"})
    pull.event("synchronize")
    pull.shows("as sweep 4")
    pull.deliver("pull_request", labelled)
    pull.shows("Sweep 5 succeeded")
    assert site.sweep(5)["commit"] == pull.head

    pull.merge()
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


def test_the_status_names_an_older_sweep_once_that_is_retried(site, outside):
    pull = Pull(site, outside)
    (site.folder / "fail2").touch()
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 failed")
    pull.say("/sweep run")
    pull.shows("Sweep 2 failed")
    pull.has_status("failure")
    (site.folder / "fail2").unlink()
    assert pull.answer_to("/sweep retry 1") == "+1"
    pull.has_status("success")
    assert outside.sent(f"/statuses/{pull.head}")[-1]["description"].startswith("Sweep 1 succeeded")
    assert pull.sweeps() == ["succeeded", "failed"]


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
    assert pull.answer_to("/sweep run", login="reader") == pull.answer_to("/sweep run", login="stranger") == "-1"
    assert pull.answer_to("/sweep help", association="CONTRIBUTOR") == "+1"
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
    pull.shows("/sweep approve COMMIT")
    assert pull.head not in outside.comment()
    assert pull.answer_to(f"/sweep approve {pull.head[:39]}") == "-1"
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
    pull.shows("/sweep approve COMMIT")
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


def test_a_comment_concerns_only_its_own_pull_request(site, outside):
    pull = Pull(site, outside)
    site.post("/v1/admin/pools/h200/pause")
    site.submit("old", pr=9)
    pull.event("opened")
    assert [pull.answer_to(f"/sweep {verb} 1") for verb in ("cancel", "retry", "status", "why")] == ["-1"] * 4
    assert pull.sweeps() == ["queued"]


def test_forks_can_be_kept_from_the_daemons_user(site, outside):
    site.config["github"]["forks"] = "other-user"
    pull = Pull(site, outside, source="stranger/repo")
    pull.event("opened")
    assert pull.answer_to(f"/sweep approve {pull.head}") == "-1"
    pull.shows("github.forks")


def test_with_prefixes_it_leaves_inferencexs_labels_and_commands_alone(site, outside):
    site.config["github"] |= {"label-prefix": "sd:", "command-prefix": "sd-"}
    pull = Pull(site, outside)
    pull.event("labeled", "full-sweep-enabled")
    theirs = pull.say("/reuse-sweep-run 12345")
    assert pull.answer_to("/sd-sweep help") == "+1"
    pull.shows("`/sd-reuse-sweep-run [ID]")
    assert (pull.sweeps(), outside.sent(f"/comments/{theirs}/")) == ([], [])
    pull.event("labeled", "sd:full-sweep-enabled")
    pull.shows("Sweep 1 succeeded")


def test_a_draft_waits_and_a_pull_request_without_an_entry_is_not_red(site, outside):
    pull = Pull(site, outside)
    pull.event("labeled", "full-sweep-enabled", draft=True)
    pull.shows("while this is a draft")
    pull.event("ready_for_review", draft=False)
    pull.shows("Sweep 1 succeeded")
    site.git("reset", "-q", "--hard", "main")
    site.commit(files={"README.md": "words"})
    pull.event("synchronize")
    pull.shows("nothing to sweep")
    assert outside.sent(f"/statuses/{pull.head}") == []


def test_branches_are_fetched_whoever_asks(site, outside):
    pull = Pull(site, outside)
    pull.change_main({"flags": "--newer"})
    assert site.sweep(site.submit("old", ref="main"))["commit"] == site.git("rev-parse", "main")
    assert site.sweep(site.submit(base="main", ref="pr"))["commit"] == site.git("rev-parse", "pr")
    assert "does not know" in site.post("/v1/chatops/command", text="/sweep run a --pr 8", actor="ada")["text"]


def test_a_reuse_through_the_api_stands_for_the_next_push(site, outside):
    pull = Pull(site, outside)
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 succeeded")
    site.post("/v1/reuse-sweep-run", pr=7, ref=pull.head)
    site.commit(files={"README.md": "words"})
    pull.event("synchronize")
    pull.shows("as sweep 3")


def test_the_token_goes_only_to_github(site, outside):
    pull = Pull(site, outside)
    with serving() as elsewhere:
        for server in (outside, elsewhere):
            site.git("-C", site.folder / "clone", "remote", "set-url", "origin", f"{server.url}/org/repo.git")
            site.submit("old", ref="main")

        def authorizations(server, part):
            return {call[3][0]["Authorization"] for call in server.calls if part in call[1]}

        assert authorizations(elsewhere, "/info/refs") == {None}
        assert None not in authorizations(outside, "/info/refs") != set()
    assert pull.sweeps()


def test_a_redirect_is_followed_with_its_body(site, outside):
    site.config["github"]["repository"] = "org/old"
    outside.moved = outside.url
    site.start({"a": recipe()})
    site.finish(site.submit(pr=7))
    until(lambda: "Sweep 1 succeeded" in outside.comment())


def test_a_message_that_is_given_up_is_counted_and_can_be_sent_again(site, outside):
    outside.forbidden = "/statuses/"
    site.start({"a": recipe()})
    assert 'sweepd_outbox_dropped_total{target="github"} 0' in site.get("/metrics")
    site.finish(site.submit(pr=7))
    until(lambda: "success" in [status["state"] for status in outside.sent("/statuses/")])
    (dropped,) = until(lambda: site.get("/v1/admin/outbox")["items"])
    assert "Resource not accessible" in site.cli("admin", "outbox").stdout
    assert 'sweepd_outbox_dropped_total{target="github"} 0' not in site.get("/metrics")
    outside.forbidden = None
    site.cli("admin", "resend", dropped["id"])
    until(lambda: any("/statuses/" in path and status == 201 for path, status in outside.answered))
    assert site.get("/v1/admin/outbox")["items"] == []


def test_githubs_published_examples_are_understood(site, outside):
    pull = Pull(site, outside)
    for event in ("pull_request", "issue_comment"):
        for example in webhook_examples(event):
            pull.deliver(event, {**example, "repository": {"full_name": "org/repo"}})
    pull.event("opened")
    assert pull.answer_to("/sweep help") == "+1"
    assert "retry=false" not in site.log()
    assert pull.sweeps() == []
