"""Teams: who may do what, who gets the GPUs, and who has spent them."""

import csv
import datetime

import pytest
from harness import RESULT, gated, recipe, run, until

TEAMS = {"red": {"max-gpus": 4, "max-priority": 2, "github-users": ["Ada"]}, "blue": {"slack-users": ["U2"]}}


class Member:
    def __init__(self, site, team, role="bot"):
        self.site = site
        self.token = site.post("/v1/admin/tokens", 201, name=f"{team}-bot", role=role, team=team)["token"]

    def post(self, path, status=200, **body):
        reply = self.site.request("POST", path, body, token=self.token)
        assert reply.status == status, reply.text
        return reply.json

    def submit(self, key, **body):
        return self.post("/v1/sweeps", 201, keys=[key], canary="none", **body)["id"]


@pytest.fixture
def gate(site):
    site.config["teams"] = {name: dict(team) for name, team in TEAMS.items()}
    site.config["launches"] = [{"run": gated(site.folder / "gate") + RESULT}]
    return site.folder / "gate"


def test_a_team_at_its_limit_is_passed_over_and_told_so(site, gate):
    site.start({"a": recipe([1, 2, 3], tp=2), "b": recipe([1], tp=4), "large": recipe(tp=8)})
    red, blue = Member(site, "red"), Member(site, "blue")
    site.await_count(red.submit("a", priority=2), "running", 2)
    site.await_count(blue.submit("b"), "running")
    assert site.why(3)["reason"].startswith("the team red is at its limit of 4 GPUs: it holds 4")
    assert [(team["name"], team["gpus_held"]) for team in site.get("/v1/teams")["items"]] == [("red", 4), ("blue", 4)]
    assert 'sweepd_team_gpus{team="red"} 4' in site.get("/metrics")
    assert "has a limit of 4" in red.post("/v1/sweeps", 422, keys=["large"])["detail"]
    assert "highest priority" in red.post("/v1/sweeps", 403, keys=["a"], priority=3)["detail"]

    site.config["teams"]["red"] = {"pools": {"h200": {"max-gpus": 1}}}
    site.write_config()
    site.cli("admin", "reload")
    gate.touch()
    site.finish(2)
    site.await_count(1, "succeeded", 2)
    assert site.why(3)["reason"] == "it needs 2 GPUs, and the team red has a limit of 1 in the pool h200"
    del site.config["teams"]["red"]
    site.write_config()
    site.cli("admin", "reload")
    site.finish(1)
    assert "no longer configured" in red.post("/v1/sweeps", 403, keys=["a"])["detail"]


def test_only_its_own_team_or_an_operator_ends_or_retries_a_sweep(site, gate):
    site.start({"a": recipe([1, 2])})
    red, blue, teamless = Member(site, "red"), Member(site, "blue"), Member(site, "")
    sweep = red.submit("a", pr=7)
    assert site.sweep(sweep)["team"] == "red"
    for other in (blue, teamless):
        for path in ("sweeps/1/cancel", "sweeps/1/retry", "points/1/cancel", "points/1/retry", "points/1/shell"):
            assert "belongs to the team red" in other.post(f"/v1/{path}", 403)["detail"]
        assert "supersede" in other.post("/v1/sweeps", 403, keys=["a"], pr=7)["detail"]
    assert site.sweep(sweep)["counts"]["cancelled"] == 0

    def command(member, actor, text):
        return member.post("/v1/chatops/command", text=text, actor=actor)

    assert not command(teamless, "slack:U2", "/sweep cancel 1")["ok"]
    assert not command(blue, "github:ada", "/sweep cancel 1")["ok"], "a token's own team comes first"
    assert command(teamless, "github:ada", "/sweep cancel 1")["ok"]
    red.post("/v1/sweeps/1/retry")
    site.post("/v1/sweeps/1/cancel")
    assert "belongs to no team" in red.post(f"/v1/sweeps/{site.submit()}/cancel", 403)["detail"]
    assert "did you mean `red`" in site.post("/v1/admin/tokens", 400, name="x", role="bot", team="rad")["detail"]

    del site.config["teams"]
    site.write_config()
    site.cli("admin", "reload")
    blue.post("/v1/sweeps/1/retry")


def test_a_pool_is_shared_by_weight_however_many_sweeps_a_team_has(site, gate):
    site.config["teams"] = {"red": {}, "blue": {"weight": 3}}
    site.start({"a": recipe(range(1, 9))})
    site.cli("admin", "pause", "h200")
    red, blue = Member(site, "red"), Member(site, "blue")
    for _ in range(5):
        red.submit("a")
    blue.submit("a")
    site.cli("admin", "resume", "h200")
    until(lambda: site.pool_named("h200")["gpus_used"] == 8)
    assert [team["gpus_held"] for team in site.get("/v1/teams")["items"]] == [2, 6]


def test_usage_adds_up_to_what_the_sweeps_spent(site, gate):
    gate.touch()
    site.config["launches"] = [{"match": {"key": "=bad"}, "run": "sleep 0.1; exit 1"}, {"run": "sleep 0.1;" + RESULT}]
    site.config["policy"]["retries"] = 0
    site.start({"a": recipe([1, 2], tp=2), "=bad": recipe()})
    red, blue = Member(site, "red"), Member(site, "blue")
    site.finish(red.submit("a"))
    site.finish(blue.submit("*", if_changed=True), "failed")

    rows = {row["team"]: row for row in site.get("/v1/usage")["items"]}
    first, second = site.sweep(1), site.sweep(2)
    assert rows["red"]["gpu_hours"] == rows["red"]["gpu_hours_useful"] == pytest.approx(first["gpu_seconds"] / 3600)
    assert rows["blue"]["gpu_hours_wasted"] == pytest.approx(second["gpu_seconds"] / 3600)
    assert rows["blue"]["gpu_hours_saved"] == pytest.approx(rows["red"]["gpu_hours"])
    assert min(rows["red"]["gpu_hours"], rows["blue"]["gpu_hours_wasted"]) > 0
    assert 'sweepd_team_gpu_seconds_total{team="red",use="useful"} 0\n' not in site.get("/metrics")

    table = site.cli("usage", "--by", "person,sku,recipe", "--team", "blue", "--format", "csv").stdout
    names = [(row["person"], row["sku"], row["recipe"]) for row in csv.DictReader(table.splitlines())]
    assert names == [("blue-bot", "h200", "'=bad"), ("blue-bot", "h200", "a")]
    assert site.cli("usage").stdout.splitlines()[1].split() == ["TEAM", "GPU_HOURS", "USEFUL", "WASTED", "SAVED"]
    tomorrow = datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days=1)
    assert len(site.get(f"/v1/usage?from=1h&to={tomorrow}")["items"]) == 2
    assert site.get(f"/v1/usage?from={second['ended_at']}&team=red")["items"] == []
    assert site.get("/v1/usage?to=2020-01-01T00:00:00%2B02:00&format=csv").startswith("team,gpu_hours,")
    for query in ("by=colour", "by=,", "from=yesterday", "from=2026-02-31", "from=1h&to=2h"):
        site.get(f"/v1/usage?{query}", 400)


def test_a_teams_jobs_have_its_slurm_account(site, make_lab):
    lab = make_lab(accounting=True)
    lab.run("sacctmgr", "-i", "add", "account", "red-money")
    lab.run("sacctmgr", "-i", "add", "user", "nobody," + run("id", "-un").stdout.strip(), "account=red-money")
    until(lambda: "Account=red-money UserName=nobody" in lab.run("scontrol", "show", "assoc_mgr", "flags=assoc"))
    site.use_slurm(lab, account="lab")
    site.config["teams"] = {"red": {"account": "red-money"}, "blue": {}}
    site.start({"a": recipe()}, {"run": "echo paid by $SLURM_JOB_ACCOUNT;" + RESULT})
    for team, account in (("red", "red-money"), ("blue", "lab")):
        (point,) = site.finish(Member(site, team).submit("a"))
        assert f"paid by {account}\n" in site.log_of(point)


@pytest.mark.parametrize(
    ("teams", "complaint"),
    [
        ({"red": {"max-gpu": 1}}, "did you mean `max-gpus`"),
        ({"red": {"weight": 0}}, "above 0"),
        ({"red": {"pools": {"h20": {"max-gpus": 1}}}}, "did you mean `h200`"),
        ({"red": {"github-users": ["ada"]}, "blue": {"github-users": ["ADA"]}}, "in the team `red` already"),
        ({"r d": {}}, "a name takes"),
    ],
)
def test_check_names_what_is_wrong_with_a_team(site, teams, complaint):
    site.commit({"a": recipe()})
    site.config["teams"] = teams
    site.write_config()
    done = site.cli("check", code=None)
    assert done.returncode != 0
    assert complaint in done.stdout + done.stderr


def test_pauses_quarantines_and_priorities_are_events(site, lab):
    site.start({"a": recipe()})
    site.cli("admin", "pause", "h200", "--reason", 'a "test"')
    site.submit()
    site.cli("admin", "priority", "1", "4")
    site.cli("admin", "quarantine", "h200-1")
    site.cli("admin", "release", "h200-1")
    site.cli("admin", "drain", "lab", "--cluster")
    site.cli("admin", "resume", "h200")
    events = [event for event in site.events_until(lambda last: last["state"] == "active") if event["type"] != "sweep"]
    assert [(event["type"], event.get("name", event["id"]), event["state"]) for event in events] == [
        ("pool", "h200", "paused"),
        ("priority", 1, "queued"),
        ("node", "h200-1", "quarantined"),
        ("node", "h200-1", "released"),
        ("cluster", "lab", "draining"),
        ("pool", "h200", "active"),
    ]
    assert (events[0]["reason"], events[1]["priority"], events[2]["pool"]) == ('a "test"', 4, "h200")


def test_each_sweep_of_a_shared_attempt_gets_its_events(site, gate):
    site.start({"a": recipe()})
    site.await_count(site.submit(pr=1), "running")
    site.submit(pr=1)
    gate.touch()
    events = site.events_until(lambda last: (last["type"], last["state"]) == ("sweep", "succeeded"))
    ends = [event for event in events if (event["type"], event["state"]) == ("attempt", "succeeded")]
    assert [(event["id"], event["sweep_id"]) for event in ends] == [(1, 1), (1, 2)]
