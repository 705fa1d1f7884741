"""Plans and published rows against what InferenceX's own programs printed."""

import gzip
import json
import shutil

import pytest
from harness import INFERENCEX, run


def cases(kind):
    file = INFERENCEX / kind / "cases.json"
    return [pytest.param(case, id=case["name"]) for case in json.loads(file.read_text())] if file.exists() else [None]


def in_order(text):
    """Keeps the order of keys, and tells 1 from true and from 1.0."""
    return json.dumps(json.loads(text), indent=1).splitlines()


@pytest.mark.parametrize("case", cases("plans"))
def test_generator(inferencex, case):
    printed = run("sweepd", "plan", *case["args"], cwd=inferencex / "repo").stdout
    assert len(json.loads(printed)) == case["rows"]
    assert in_order(printed) == in_order(
        gzip.decompress((inferencex / "plans" / f"{case['name']}.json.gz").read_bytes())
    )


@pytest.mark.parametrize("case", cases("changelogs"))
def test_changelog_planner(inferencex, site, case):
    shutil.copytree(inferencex / "repo", site.repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    site.git("tag", "base", site.commit())
    site.git("apply", inferencex / "changelogs" / f"{case['name']}.patch")
    site.git("tag", "head", site.commit())
    printed = run("sweepd", "plan", "changelog", *case["args"], cwd=site.repo).stdout
    assert in_order(printed) == in_order(
        gzip.decompress((inferencex / "changelogs" / f"{case['name']}.json.gz").read_bytes())
    )


def without(value, keys):
    if isinstance(value, dict):
        return {key: without(item, keys) for key, item in value.items() if key not in keys}
    return [without(item, keys) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("case", cases("newest"))
def test_newest_formats(inferencex, site, case):
    newest = inferencex / "newest"
    shutil.copytree(newest / case["tree"], site.repo, dirs_exist_ok=True, copy_function=shutil.copyfile)
    site.git("tag", "base", site.commit())
    if "patch" in case:
        site.git("apply", newest / case["patch"])
        site.git("tag", "head", site.commit())
    done = run("sweepd", "plan", *case["args"], cwd=site.repo / "inferencex-e2e", code=None)
    if "error" in case:
        assert done.returncode == 2 and case["error"] in done.stderr
        return
    assert (done.returncode, done.stderr) == (0, "")
    printed, expected = (
        json.dumps(without(json.loads(text), case.get("ignore", [])), indent=1, sort_keys=True).splitlines()
        for text in (done.stdout, (newest / case["expected"]).read_text())
    )
    assert printed == expected


def test_the_whole_repository_checks_clean(inferencex):
    assert "208 recipes: 0 errors" in run("sweepd", "check", inferencex / "repo").stdout
