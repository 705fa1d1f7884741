"""What the command line and the API say of a slip."""

import re

import pytest
from harness import RESULT, gated, recipe, run, until


def commands(path=()):
    """Each that has no subcommands, with the names of its positional arguments."""
    text = run("sweepd", *path, "--help").stdout
    if "Subcommands:" not in text:
        return [(path, text.split("[OPTIONS]")[1].splitlines()[0].split())]
    names = re.findall(r"^  ([a-z][a-z-]*)", text.split("Subcommands:")[1], re.MULTILINE)
    return [command for name in names for command in commands((*path, name))]


def complaint(*arguments, **options):
    done = run("sweepd", *arguments, code=2, **options)
    assert done.stdout == ""
    assert max(map(len, done.stderr.splitlines())) < 200, done.stderr
    return done.stderr


def test_every_command_names_a_wrong_missing_or_extra_argument(tmp_path):
    found = commands()
    assert len(found) > 35
    for path, positionals in found:
        name = " ".join(("sweepd", *path))
        assert (
            complaint(*path, "--no-such")
            == f"{name}: there is no option `--no-such`\n`{name} --help` shows what it takes\n"
        )
        if positionals and not positionals[0].startswith("["):
            assert f"{name}: {positionals[0]} is required" in complaint(*path)
        if not any("..." in each for each in positionals):
            assert "`extra` is one too many" in complaint(*path, *["1"] * len(positionals), "extra")
        for wrong in ("abc", "1.5", "9" * 30):
            if positionals and positionals[0].strip("[]") in ("SWEEP", "POINT", "ATTEMPT", "ID", "MESSAGE"):
                assert f"`{wrong}` is not a whole number" in complaint(*path, wrong, *["1"] * (len(positionals) > 1))
    assert "did you mean `status`" in complaint("staus")
    assert "did you mean `--dry-run`" in complaint("submit", "a", "--dryrun")
    assert "name a command: create, list, revoke" in complaint("admin", "tokens")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["submit", "a", "--base", "main"], "give either KEY, to name recipes, or --base"),
        (["submit", "a", "--max-gpu-hours", "0"], "--max-gpu-hours: must be above 0"),
        (["submit", "a", "--if-changed", "--fresh"], "--if-changed: cannot stand beside --fresh"),
        (["submit", "a", "--conc", "7"], "check --conc and --evals"),
        (["submit", "a", "--target", "p42_ttft<=1"], "--target p42_ttft: "),
        (["render", "a", "--conc", "7"], "check --conc and --evals"),
        (["status", "--state", "done"], "--state must be one of"),
        (["reuse", "--pr", "1", "--fill", "--partial"], "--partial: cannot stand beside --fill"),
        (["usage", "--from", "1h", "--to", "2h"], "--from must come before --to"),
        (["admin", "quarantine", "n1", "--for", "ever"], "--for: "),
        (["admin", "pause", "lab"], "that is a --cluster"),
        (["submit", "a", "--target", "p99_ttft<=1", "--range", "48,4"], "--range: "),
        (["submit", "a", "--ref", "base"], "no commit `base`"),
        (["submit", "a", "--vary", "CHUNK=1,2"], "`image`, `conc`"),
        (["submit", "a", "--label", "full-swep-enabled"], "did you mean `full-sweep-enabled`"),
        (["status", "--wait"], "--wait needs a SWEEP"),
    ],
)
def test_a_refusal_names_flags(site, arguments, words):
    site.start({"a": recipe()})
    assert words in site.cli(*arguments, code=None).stderr


def test_what_matches_nothing_gets_a_warning(site):
    site.start({"a": recipe([1, 2])})
    done = site.cli("submit", "a", "--conc", "1,999", "--wait")
    assert "warning: --conc: no point has the concurrency 999\n" in done.stderr
    assert site.post("/v1/sweeps", keys=["a"], conc=[1, 2], dry_run=True)["warnings"] == []

    reply = site.request("GET", "/v1/sweeps?stat=failed&a%0D%0A%22b=1", validate=False)
    assert len(reply.json["items"]) == 1
    assert reply.json["warnings"] == [
        "warning: the query parameter `a???b` is unknown and was ignored",
        "warning: the query parameter `stat` is unknown and was ignored; did you mean `state`?",
    ]
    assert "`stat` is unknown" in reply.headers["Warning"]
    rows = site.request("GET", "/v1/sweeps/1/results?formt=csv", validate=False)
    assert (len(rows.json), "`formt`" in rows.headers["Warning"]) == (1, True)


def test_filters_match_in_any_case(site):
    site.start({"a-h200": recipe()})
    site.finish(site.submit())
    for path in ("sweeps?sku=H200", "points?key=*H200", "history?key=a-h200&sku=H200"):
        assert len(site.get(f"/v1/{path}")["items"]) == 1


def test_submit_names_the_uncommitted_files_that_it_reads_from_the_commit(site):
    site.commit({"a": recipe()}, {"run.sh": "", "other.sh": "", "notes.md": ""})
    site.start(launch={"run": RESULT, "inputs": ["run.sh"]})
    assert site.cli("submit", "a").stderr == ""
    older = site.git("rev-parse", "HEAD")
    site.commit()
    master = site.repo / "configs/test-master.yaml"
    master.write_text(master.read_text().replace("a:", "new:", 1))
    for name in ("run.sh", "other.sh", "notes.md", "configs/more-master.yaml"):
        (site.repo / name).write_text("# changed")

    changed = "not the uncommitted changes to configs/test-master.yaml, run.sh, configs/more-master.yaml\n"
    assert site.cli("submit", "a").stderr.endswith(changed)
    assert "uncommitted changes to configs/test-master.yaml" in site.cli("submit", "new", code=1).stderr
    assert site.cli("submit", "a", "--ref", older).stderr == ""


def test_a_miss_suggests_the_record_that_has_the_number(site):
    site.start({"a": recipe([1, 2])})
    site.finish(site.submit(canary="none"))
    missed = site.cli("status", "2", code=1).stderr
    assert "there is no sweep 2, but there is point 2 in sweep 1, and there is attempt 2" in missed
    assert "`sweepd why POINT`" in missed
    assert site.cli("why", "3", code=1).stderr == "sweepd: there is no point 3\n"
    assert site.cli("logs", "02").stderr == "the log of attempt 2, for point 2 of sweep 1\n"


@pytest.mark.parametrize(("line", "command"), [("CUDA out of memory", "why 1"), ("who knows", "retry 1")])
def test_a_failed_sweeps_output_ends_with_the_next_command(site, line, command):
    site.start({"a": recipe()}, {"run": f"echo {line}; exit 1"})
    for arguments in (["submit", "a", "--wait"], ["status", "1"]):
        assert site.cli(*arguments, code=None).stdout.endswith(f"\nnext: sweepd {command}\n")


def test_a_sweep_shows_its_priority_and_a_dry_run_what_it_would_supersede(site):
    site.start({"a": recipe(tp=4), "b": recipe(tp=8)}, {"run": gated(site.folder / "never")})
    assert site.sweep(site.submit("a", pr=5))["priority"] is None
    assert site.sweep(site.submit("b", priority=2.5))["priority"] == 2.5
    site.cli("admin", "priority", "2", "0")
    assert site.sweep(2)["priority"] == 0
    until(lambda: site.why(2)["reason"] == "the pool h200 has only 4 of 8 GPUs free; its next job needs 8")
    (warning,) = site.post("/v1/sweeps", keys=["a"], pr=5, dry_run=True)["warnings"]
    assert re.search("sweep 1 of pull request 5 is .* would supersede it", warning)
    assert "this one supersedes it" in site.cli("submit", "a", "--pr", "5").stderr


def test_a_command_before_the_first_start_says_so(site):
    site.write_config()
    assert "start one with `sweepd serve`" in site.cli("status", code=2).stderr
