"""Only what measured the merge is published."""

import os
import random
import sqlite3

import pytest
import yaml
from harness import RESULT, recipe, until
from outside import Pull, start_with_clone
from test_reuse import entry, prepare

# The throughput tells which script and which library were measured.
LAUNCH = {"run": f". ./script.sh\nTOTAL=$((1000 * SCRIPT + LIBRARY))\n{RESULT}"}


def script(version):
    return {"script.sh": f"SCRIPT={version}; . ./library.sh\n"}


def library(version):
    return {"library.sh": f"LIBRARY={version}\n"}


@pytest.fixture
def pull(site, outside):
    site.commit(files=script(1) | library(1))
    prepare(site)
    site.config["launches"] = [LAUNCH]
    start_with_clone(site)
    return Pull(site, outside)


def sweep_by_label(pull):
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1 succeeded")


def merge_while_the_pool_is_paused(pull):
    pull.site.post("/v1/admin/pools/h200/pause")
    pull.event("labeled", "full-sweep-enabled")
    pull.shows("Sweep 1")
    pull.merge()
    pull.shows("waits for sweep 1")


def assert_loud(pull):
    pull.shows("Nothing is published")
    pull.has_status("failure")
    until(lambda: "sweepd_unpublished_merges_total 1" in pull.site.get("/metrics"))
    assert pull.published() == []


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_another_input_from_the_base_is_reused_and_named(site, pull, how):
    sweep_by_label(pull)
    pull.change_main(library(2))
    pull.merge(how)
    pull.shows("`library.sh`, from the base branch, in 2 points")
    (sweep,) = pull.published()
    assert sweep["commit"] == pull.merge_commit
    assert {tuple(row["reused_from"]["changed_inputs"]) for row in site.results(sweep["id"])} == {("library.sh",)}


@pytest.mark.parametrize(("flag", "total"), [("--fill", 2001), ("--accept-changed", 1001)])
def test_a_script_from_the_base_is_a_gap_until_it_is_run_or_accepted(site, pull, flag, total):
    sweep_by_label(pull)
    pull.change_main(script(2))
    pull.merge()
    assert_loud(pull)
    assert "script.sh" in pull.outside.comment()
    assert pull.answer_to(f"/reuse-sweep-run 1 {flag}") == "+1"
    (sweep,) = until(pull.published)
    assert [row["tput_per_gpu"] for row in site.results(sweep["id"])] == [total] * 2
    pull.has_status("success")


def test_an_acceptance_holds_at_the_merge_and_covers_no_later_change(site, pull):
    sweep_by_label(pull)
    pull.event("unlabeled", "full-sweep-enabled")
    site.commit(files=script(2))
    pull.event("synchronize")
    assert pull.answer_to("/use 1") == "-1"
    assert pull.answer_to("/use 1 --accept-changed") == "+1"
    pull.change_main(library(2))
    pull.merge()
    (sweep,) = until(pull.published)
    source = site.results(sweep["id"])[0]["reused_from"]
    assert (source["changed_inputs"], source["from_base"]) == (["library.sh", "script.sh"], False)
    assert source["actor"] == "github:maintainer"


def test_a_sweep_that_still_runs_at_the_merge_is_awaited(site, pull):
    merge_while_the_pool_is_paused(pull)
    site.post("/v1/admin/pools/h200/resume")
    pull.shows("sweep 1 are published")


def test_a_publication_is_reported_although_its_first_report_fails(site, pull):
    merge_while_the_pool_is_paused(pull)
    database = sqlite3.connect(site.state / "sweepd.db", timeout=30, isolation_level=None)
    database.execute(
        "CREATE TRIGGER refuse BEFORE UPDATE ON pulls WHEN new.merge != old.merge "
        "BEGIN SELECT raise(ABORT, 'the report is refused'); END"
    )
    site.post("/v1/admin/pools/h200/resume")
    until(lambda: "the report is refused" in site.log())
    assert pull.published()
    database.execute("DROP TRIGGER refuse")
    database.close()
    pull.shows("sweep 1 are published")


def test_a_merge_that_a_restore_forgot_is_published_by_a_comment(site, pull):
    sweep_by_label(pull)
    backup = site.cli("admin", "backup").stdout.strip()
    pull.change_main(library(2))
    pull.merge()
    until(pull.published)
    site.stop()
    site.cli("admin", "restore", backup)
    site.start()
    assert pull.published() == []
    assert pull.answer_to("/reuse-sweep-run 1") == "+1"
    (sweep,) = until(pull.published)
    assert sweep["commit"] == pull.merge_commit


def test_a_merge_without_any_sweep_is_loud_and_can_be_swept_afterwards(site, pull):
    pull.event("opened")
    pull.change_main(script(3))
    pull.merge()
    assert_loud(pull)
    pull.say("/sweep run")
    (sweep,) = until(pull.published)
    assert [row["tput_per_gpu"] for row in site.results(sweep["id"])] == [3001] * 2


def test_a_sweep_of_other_keys_covers_nothing_of_the_changelog(pull):
    pull.event("opened")
    pull.say("/sweep run old")
    pull.shows("Sweep 1 succeeded")
    assert pull.answer_to("/use 1") == "-1"
    pull.merge()
    assert_loud(pull)


def test_only_the_base_branch_is_swept_by_label_and_published(site, pull):
    site.git("branch", "release", "main")
    pull.event("labeled", "full-sweep-enabled", base={"ref": "release"})
    pull.shows("not for the branch `main`")
    pull.event("edited", changes={"base": {}}, base={"ref": "main"})
    pull.shows("Sweep 1 succeeded")
    pull.event("closed", merged=True, base={"ref": "release"})
    assert pull.answer_to("/sweep status") == "+1"
    assert pull.published() == []


@pytest.mark.parametrize("how", ["--ff-only", "rebase"])
def test_several_commits_are_published_without_a_merge_commit(site, pull, how):
    site.commit(files={"README.md": "after the changelog's entry"})
    sweep_by_label(pull)
    if how == "rebase":
        pull.change_main({"NOTES.md": "words"})
    pull.merge(how)
    pull.shows("sweep 1 are published")


def test_github_is_asked_for_a_merge_commit_that_a_delivery_lacks(pull):
    sweep_by_label(pull)
    pull.change_main(script(2))
    deliver = pull.deliver
    pull.deliver = lambda *_: None
    payload = pull.merge()
    later = {"merge_commit_sha": None, "updated_at": "2999-01-01T00:00:00Z"}
    deliver("pull_request", payload | {"pull_request": payload["pull_request"] | later})
    assert_loud(pull)


def test_an_acceptance_does_not_cover_a_push_after_its_comment(site, pull):
    sweep_by_label(pull)
    site.commit(files=script(2))
    pull.event("unlabeled", "full-sweep-enabled", updated_at="2999-01-01T00:00:00Z")
    assert pull.answer_to("/use 1 --accept-changed") == "-1"
    pull.shows("before the last push")


@pytest.mark.parametrize(
    ("command", "change"),
    [("/use 1 --accept-changed", {"launches": [{"run": RESULT}]}), ("/use 1", {"reuse": "strict"})],
)
def test_an_earlier_reuse_accepts_nothing_new_at_the_merge(site, pull, command, change):
    sweep_by_label(pull)
    assert pull.answer_to(command) == "+1"
    site.stop()
    site.config |= change
    site.start()
    pull.change_main(library(2))
    pull.merge()
    assert_loud(pull)


def test_a_sweep_of_keys_that_supersedes_the_awaited_one_is_loud(pull):
    merge_while_the_pool_is_paused(pull)
    pull.say("/sweep run old")
    assert_loud(pull)


def test_a_published_merge_stays_so_when_a_later_sweep_is_cancelled(site, pull):
    sweep_by_label(pull)
    pull.merge()
    pull.shows("are published")
    site.post("/v1/admin/pools/h200/pause")
    assert pull.answer_to("/sweep run --fresh") == "+1"
    pull.say("/sweep cancel")
    pull.shows("published earlier stand")
    assert "sweepd_unpublished_merges_total 0" in site.get("/metrics")


class RandomPull(Pull):
    """Its webhooks are lost, repeated and reordered, so that polls must make up for them."""

    def __init__(self, site, outside, number, chance):
        super().__init__(site, outside, number=number)
        self.chance, self.held, self.accepted = chance, [], False
        self.key = f"recipe{number}"
        site.git("checkout", "-q", "-B", "pr", "main")
        changelog = (site.repo / "perf-changelog.yaml").read_text() + "\n" + entry(self.key, number)
        master = yaml.safe_load((site.repo / "configs/test-master.yaml").read_text()) | {self.key: recipe([1, 2])}
        site.commit(master, {"perf-changelog.yaml": changelog})
        self.event("opened")

    def deliver(self, event, payload):
        self.held += [(event, payload)] * self.chance.choice([0, 1, 1, 2])
        self.chance.shuffle(self.held)
        while self.held and self.chance.random() < 0.7:
            super().deliver(*self.held.pop())

    def some_change(self):
        return self.chance.choice([script, library])(self.chance.randrange(1, 900))

    def push(self):
        self.site.commit(files=self.chance.choice([self.some_change(), {"README.md": str(self.chance.random())}]))
        self.event("synchronize")

    def rebase(self):
        self.site.git("rebase", "-q", "-X", "theirs", "main")
        self.event("synchronize")

    def label(self):
        self.event("unlabeled" if self.labels else "labeled", "non-canary-full-sweep-enabled")

    def reuse(self):
        flag = self.chance.choice(["", "--fill", "--accept-changed"])
        self.accepted |= flag == "--accept-changed"
        self.say(f"/reuse-sweep-run {flag}")

    def await_quiet(self):
        self.answer_to("/sweep help")
        until(lambda: all(s["ended_at"] for s in self.site.get(f"/v1/sweeps?pr={self.number}")["items"]))

    def live(self):
        self.label()
        steps = [self.push, self.rebase, self.label, self.reuse, self.await_quiet, self.await_quiet]
        for step in self.chance.choices([*steps, lambda: self.change_main(self.some_change())], k=6):
            step()
        self.site.git("checkout", "-q", "main")
        self.site.git("merge", "-q", "--no-ff", "-X", "ours", "pr")
        self.merge_commit = self.site.git("rev-parse", "main")
        self.event("closed", merged=True, merge_commit_sha=self.merge_commit)
        until(lambda: self.published() or self.is_loud(), "the merge's outcome")

    def is_loud(self):
        return any("Merged without results" in s["description"] for s in self.outside.sent(f"/statuses/{self.head}"))

    def check_published_rows(self):
        for sweep in self.published():
            rows = self.site.results(sweep["id"], "?annotate=true")
            assert [(row["sweepd"]["key"], row["conc"]) for row in rows] == [(self.key, 1), (self.key, 2)]
            for row in rows:
                self.check_row(row)

    def check_row(self, row):
        measured_script, measured_library = divmod(int(row["tput_per_gpu"]), 1000)
        source = row.get("reused_from", {})
        for name, text in (script(measured_script) | library(measured_library)).items():
            if self.site.git("show", f"{self.merge_commit}:{name}") == text.strip():
                continue
            assert name in source["changed_inputs"]
            assert name == "library.sh" if source["from_base"] else self.accepted


def test_random_lives_of_pull_requests_publish_only_what_was_measured_or_accepted(site, outside):
    site.commit({"old": recipe()}, script(1) | library(1) | {"perf-changelog.yaml": entry("old", 1)})
    site.config["launches"] = [LAUNCH]
    site.config["github"]["poll-interval"] = "200ms"
    start_with_clone(site)
    pulls = []
    for seed in range(int(os.environ.get("SIMULATED_PULLS", "8"))):
        pulls.append(RandomPull(site, outside, 100 + seed, random.Random(seed)))
        pulls[-1].live()
    for pull in pulls:
        pull.check_published_rows()
    print(f"{sum(bool(pull.published()) for pull in pulls)} of {len(pulls)} merges were published")
    assert any(pull.published() for pull in pulls)
