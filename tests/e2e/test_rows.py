"""Requests while master configs are broken or too new: other entries, and rows that InferenceX planned."""

import json

import pytest
import yaml
from harness import RESULT, recipe, run
from recipe_site import ROOT, commit_recipes, disaggregated, single_node
from test_fleet import disaggregated as plain_disaggregated
from test_fleet import worker


def planned(site, *flags):
    arguments = ["plan", "full-sweep", "--config-files", "configs/test-master.yaml", *flags]
    return json.loads(run("sweepd", *arguments, cwd=site.repo / (ROOT if (site.repo / ROOT).exists() else "")).stdout)


def test_a_broken_entry_refuses_only_the_requests_that_select_it(site):
    site.start({"good": recipe(), "newer": recipe(**{"cache-mode": "fast"})})
    accepted = site.post("/v1/sweeps", 201, keys=["good"])
    assert [warning for warning in accepted["warnings"] if "newer" in warning and "cache-mode" in warning]
    site.finish(accepted["id"])
    assert [item["key"] for item in site.get("/v1/recipes")["items"]] == ["good"]
    for keys in (["newer"], ["*"]):
        assert "sweepd submit --rows" in site.post("/v1/sweeps", 422, keys=keys)["detail"]

    site.commit(files={"configs/other-master.yaml": "a: [\n"})
    assert "other-master.yaml" in site.post("/v1/sweeps", 422, keys=["good"])["detail"]


def test_rows_run_where_the_masters_cannot_be_read_and_unknown_fields_count(site):
    site.commit({"a": recipe([1, 2])})
    rows = [row | {"cache-mode": "fast $(x)", "path": {"a": 1}} for row in planned(site)]
    site.commit(files={"configs/test-master.yaml": "version: 7\nentries: [a]\n"})
    site.start(launch={"run": f'echo "got $CACHE_MODE $ROW_PATH"\n{RESULT}'})
    saved = b"\xef\xbb\xbf" + json.dumps(rows, indent=1).replace("\n", "\r\n").encode()
    (site.folder / "rows.json").write_bytes(saved)
    site.cli("submit", "--rows", site.folder / "rows.json", "--pr", 1, "--wait")
    first, _ = site.points(1)
    assert first["key"] == "test-fp8-h200-vllm"
    assert 'got fast $(x) {"a":1}' in site.log_of(first)
    assert site.sweep(1)["request"] == {"pr": 1, "row_count": 2}

    rows[1]["cache-mode"] = "slow"
    run("sweepd", "submit", "--rows", "-", "--pr", 1, "--wait", "--config", site.file, input=json.dumps(rows))
    assert [point["state"] for point in site.points(2)] == ["reused", "succeeded"]


def test_rows_are_reused_only_while_the_masters_are_unchanged(site):
    site.start({"a": recipe([1, 2])})
    site.finish(site.post("/v1/sweeps", 201, rows=planned(site), pr=1)["id"])
    site.commit(files={"README.md": "more"})
    site.cli("reuse", "--pr", 1)
    assert [point["state"] for point in site.points(2)] == ["reused", "reused"]
    site.commit({"a": recipe([1, 2], image="test/engine:2")})
    assert "submit the rows of" in site.cli("reuse", 1, "--pr", 1, code=1).stderr


@pytest.mark.parametrize("planner", ["generator", "changelog"])
def test_rows_are_the_points_that_sweepd_plans_itself(site, planner):
    site.pool.update({"nodes": 4, "gpus-per-node": 4})
    site.config["launches"] = [{"preset": "srt-recipe"}]
    commit_recipes(site, {"perf-changelog.yaml": ""}, single=single_node([32, 64]), disagg=disaggregated())
    site.git("tag", "base")
    entry = {"config-keys": ["test-*"], "description": ["all"], "pr-link": "XXX"}
    site.commit(files={f"{ROOT}perf-changelog.yaml": yaml.safe_dump([entry])})
    site.start()
    arguments = ["plan", "changelog", "--base-ref", "base", "--head-ref", "HEAD"]
    rows = planned(site) if planner == "generator" else json.loads(run("sweepd", *arguments, cwd=site.repo).stdout)

    def points(**request):
        found = site.post("/v1/sweeps", dry_run=True, **request)["points"]
        return sorted((p["key"], p["kind"], p["arm"], json.dumps(p["row"], sort_keys=True)) for p in found)

    assert points(rows=rows) == points(keys=["test-*"])
    assert {kind for _, kind, _, _ in points(rows=rows)} == {"throughput", "eval"}
    assert points(rows=rows, conc=[4, 32], evals="none") == points(keys=["test-*"], conc=[4, 32], evals="none")


def test_bad_rows_are_refused_by_place_and_cause(site):
    site.pool.update({"nodes": 2})
    site.start({"a": recipe(), "b": plain_disaggregated((worker(1, 4), worker(1, 4))) | {"runner": "h200"}})
    single, multi = planned(site, "--no-evals")
    cases = [
        ([single | {"tp": "two"}], "rows[0].tp"),
        ([single, single | {"conc": 0}], "rows[1].conc"),
        ([{key: value for key, value in single.items() if key != "image"}], "image"),
        ([multi | {"conc": []}], "at least one concurrency"),
        ([multi | {"prefill": multi["prefill"] | {"additional-settings": ["no value"]}}], "NAME=value"),
        ([single | {"a=b": 1}], "cannot name a variable"),
        ([single | {"scenario-type": "audio"}], "audio"),
        ([single | {"scenario-type": "video-generation", "conc-list": [1]}], "video"),
        ([7], "a row must be a JSON object"),
        ([], "holds no row"),
        (single, "must be the list"),
    ]
    for rows, cause in cases:
        assert cause in site.post("/v1/sweeps", 422, rows=rows)["detail"], rows
    assert "give either" in site.post("/v1/sweeps", 400, rows=[single], keys=["a"])["detail"]
    (site.folder / "cut.json").write_text(json.dumps([single])[:-9])
    assert "cut.json: error: invalid JSON" in site.cli("submit", "--rows", site.folder / "cut.json", code=2).stderr
    assert site.get("/v1/sweeps")["items"] == []
