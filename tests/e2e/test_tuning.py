"""Repeats, findings, overrides, grids, history and energy."""

import csv
import io
import json

import pytest
from harness import RESULT, recipe, served, until


def giving(site, *totals):
    """Each later run of the launch `from_queue` takes the next of these as its throughput."""
    (site.folder / "totals").write_text("".join(f"{total}\n" for total in totals))


def from_queue(site):
    queue = site.folder / "totals"
    return {"run": f"TOTAL=$(head -1 {queue}); sed -i 1d {queue}\n{RESULT}"}


def compare(site, sweep, baseline):
    return site.get(f"/v1/sweeps/{sweep}/compare?with={baseline}")


def test_repeats_give_the_median_run_and_survive_a_restart(site):
    giving(site, 400, 440, 420)
    site.start({"a": recipe()}, from_queue(site))
    site.cli("submit", "a", "--repeats", 3)
    until(lambda: site.points(1)[0]["runs"] > 0)
    site.kill()
    site.start()
    (point,) = site.finish(1)
    assert [a["state"] for a in point["attempts"]] == ["succeeded"] * 3
    (row,) = site.results(1)
    assert (row["tput_per_gpu"], row["repeats"]["count"]) == (420, 3)
    assert row["repeats"]["spread"] == pytest.approx(20 / 420)
    assert [r["tput_per_gpu"] for r in site.results(1, "?repeats=all")] == [400, 440, 420]
    assert 'sweepd_tuning_runs_total{purpose="repeat"} 3' in site.get("/metrics")


def test_repeats_spread_over_nodes_and_a_retry_keeps_those_that_are_measured(site, lab):
    runs = site.folder / "runs"
    site.start({"a": recipe()}, {"run": f"echo >>{runs}; [ $(wc -l <{runs}) = 3 ] && exit 0\n{RESULT}"})
    site.finish(site.submit(repeats=3), "failed")
    assert (site.results(1), site.points(1)[0]["runs"]) == ([], 2)
    site.post("/v1/sweeps/1/retry")
    site.finish(1)
    first, second, third = [r["repeat"]["nodes"] for r in site.results(1, "?repeats=all")]
    assert first == third != second


def test_a_push_takes_over_only_a_result_with_as_many_repeats(site):
    site.start({"a": recipe()})
    site.finish(site.submit(pr=1))
    assert site.finish(site.submit(pr=1, repeats=2))[0]["state"] == "succeeded"
    assert site.finish(site.submit(pr=1, repeats=2))[0]["state"] == "reused"
    assert site.results(3)[0]["repeats"]["count"] == 2


def test_noise_is_no_regression_and_a_fall_is(site):
    giving(site, 400, 440, 370, 365, 430, 372, 400, 401, 399, 360, 361, 359)
    site.start({"a": recipe()}, from_queue(site))
    for _ in range(4):
        site.finish(site.submit(repeats=3))
    (noisy,) = compare(site, 2, 1)["items"]
    assert noisy["measures"]["throughput_per_gpu"]["change"] < -0.05
    assert (noisy["finding"], noisy["verdict"], noisy["noise"]) == ("undecided", "unchanged", "repeats")
    (fallen,) = compare(site, 4, 3)["items"]
    assert (fallen["finding"], fallen["verdict"], fallen["runs"]["current"]) == ("worse", "regressed", 3)
    assert fallen["interval"]["low"] < -0.1 < fallen["interval"]["high"] < 0
    assert compare(site, 3, 4)["items"][0]["finding"] == "better"


def test_confirm_repeats_only_the_undecided_points_on_both_sides(site):
    runs = site.folder / "runs"
    site.start({"a": recipe([1, 2])}, {"run": f"echo $CONC >>{runs}; . ./total-$CONC\n{RESULT}"})
    site.commit(files={"total-1": "TOTAL=400", "total-2": "TOTAL=400"})
    site.finish(site.submit())
    site.post("/v1/sweeps/1/publish")
    site.commit(files={"total-2": "TOTAL=300"})
    site.finish(site.submit(conc=[2]))
    assert "nothing is confirmed" in site.cli("compare", 2, code=1).stdout

    runs.unlink()
    confirmed = json.loads(site.cli("compare", 2, "--confirm", "--json", code=1).stdout)
    assert [(i["conc"], i["finding"], i["verdict"]) for i in confirmed["items"]] == [
        (2, "worse", "regressed"),
        (1, "undecided", "missing"),
    ]
    assert runs.read_text().split() == ["2"] * 4
    assert site.post("/v1/sweeps/2/confirm")["items"] == []
    assert site.results(2)[0]["repeats"]["count"] == 3
    assert all("repeats" not in row for row in site.results(1))
    site.post("/v1/sweeps/3/publish", 409)
    site.post("/v1/sweeps/2/publish")
    assert site.results(2)[0]["repeats"]["count"] == 3
    assert {entry["sweep_id"] for entry in site.get("/v1/history?key=a&limit=2")["items"]} == {1, 2}


def test_history_marks_steps_and_images_and_tells_the_noise(site):
    giving(site, 400, 402, 399, 401, 400, 440, 441, 439, 100)
    site.start({"a": recipe()}, from_queue(site))
    for number in range(8):
        site.commit({"a": recipe(image="test/engine:2" if number >= 5 else "test/engine:1")})
        site.finish(site.submit())
    site.finish(site.submit(override={"env": {"X": "1"}}))
    entries = site.get("/v1/history?key=a")["items"]
    assert [e["sweep_id"] for e in entries] == list(range(1, 9))
    assert [(e["sweep_id"], e["image_changed"]) for e in entries if e["step"] or e["image_changed"]] == [(6, True)]
    assert "step +9.9%, new image test/engine:2" in site.cli("history", "a").stdout
    assert len(list(csv.DictReader(io.StringIO(site.cli("history", "a", "--format", "csv").stdout)))) == 8
    (item,) = compare(site, 5, 4)["items"]
    assert (item["finding"], item["noise"], item["runs"]["history"]) == ("same", "history", 3)


def test_arms_that_differ_in_an_extra_field_are_paired_by_it(site):
    def arms(*ratios):
        return {"a": recipe(rows=[{"tp": 1, "conc-list": [1], "cache-ratio": ratio} for ratio in ratios])}

    site.config["extra-fields"] = ["cache-ratio"]
    site.start(arms(1, 2), {"run": f"TOTAL=$((400 * CACHE_RATIO))\n{RESULT}"})
    site.finish(site.submit())
    site.commit(arms(3, 2))
    site.finish(site.submit())
    assert [r["settings"] for r in site.results(2)] == [{"cache-ratio": 3}, {"cache-ratio": 2}]
    assert [(i["variant"], i["verdict"]) for i in compare(site, 2, 1)["items"]] == [
        ("cache-ratio=3", "new"),
        ("cache-ratio=2", "unchanged"),
        ("cache-ratio=1", "missing"),
    ]


def test_an_eval_below_its_threshold_is_a_regression(site):
    eight_k = recipe([64])
    eight_k["scenarios"]["fixed-seq-len"][0]["isl"] = 8192
    site.start({"a": eight_k}, served(eval='sweepd-sim eval --score "${SCORE:-0.96}"'))
    site.finish(site.submit(evals="only"))
    (point,) = site.finish(site.submit(evals="only", override={"env": {"SCORE": 0.6}}), "failed")
    assert point["attempts"][-1]["scores"][0]["score"] == 0.6
    (item,) = compare(site, 2, 1)["items"]
    assert (item["verdict"], item["finding"], item["measures"]["score"]["value"]) == ("regressed", "worse", 0.6)
    assert site.results(2, "?kind=eval") == []


def test_a_grid_runs_every_combination_and_is_ranked(site):
    run = f'[ "$IMAGE" = b ] && TOTAL=$((BATCH + 400)) || TOTAL=$((BATCH + 100))\n{RESULT}'
    site.start({"a": recipe([1])}, {"run": run, "env": {"BATCH": "1"}})
    site.finish(site.submit())
    site.finish(site.submit(vary={"env.BATCH": ["64", "128"], "image": ["a", "b"]}, override={"conc": [3]}))
    assert [(r["conc"], r["image"], r["settings"], r["tput_per_gpu"]) for r in site.results(2)] == [
        (3, image, {"env.BATCH": batch, "image": image}, int(batch) + (400 if image == "b" else 100))
        for batch in ("64", "128")
        for image in "ab"
    ]
    assert "which may be noise" in site.cli("results", 2).stdout
    assert site.get("/v1/sweeps/2/variants")["items"][0]["variants"][0]["variant"] == "env.BATCH=128 image=b"

    printed = site.cli("submit", "--vary", "env.BATCH=500,600", "--image", "a", "a", "--repeats", 3, "--wait").stdout
    assert "The best is ahead of the next by +16.7%" in printed
    assert [i["finding"] for i in compare(site, 3, 1)["items"]] == ["undecided", "undecided"]
    site.cli("submit", "a", "--vary", "env.BATCH=500,600", "--image", "b", "--wait")
    assert [i["baseline_variant"] for i in compare(site, 4, 3)["items"]] == [
        f"image=a env.BATCH={n}" for n in (500, 600)
    ]
    assert len({site.results(sweep)[0]["recipe_fingerprint"] for sweep in (1, 3, 4)}) == 3


def test_variants_within_noise_are_said_to_be(site):
    giving(site, 400, 420, 380, 405, 385, 425)
    site.pool["gpus-per-node"] = 1
    site.start({"a": recipe()}, from_queue(site))
    site.finish(site.submit(vary={"env.X": [1, 2]}, repeats=3))
    assert "The best is within noise of the next" in site.cli("results", 1).stdout


def test_an_experiment_is_neither_published_nor_a_pull_requests(site):
    site.start({"a": recipe()}, served(before='echo "mode $MODE"'))
    site.config["launches"][0]["services"][0]["env"] = {"MODE": "committed"}
    site.write_config()
    site.post("/v1/admin/reload")
    site.finish(site.submit(pr=7))
    reply = site.post("/v1/sweeps", 201, keys=["a"], pr=7, override={"env": {"MODE": "$(tried)"}})
    assert reply["pr"] is None
    assert "no pull request" in reply["warnings"][0]
    (point,) = site.finish(2)
    assert "mode $(tried)" in site.log_of(point)
    assert "experiment" in site.post("/v1/sweeps/2/publish", 409)["detail"]
    assert "experiment" in site.post("/v1/reuse-sweep-run", 409, pr=7, ref="main", run_id=2)["detail"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"repeats": 0}, "repeats"),
        ({"override": {"imag": "a"}}, "did you mean `image`"),
        ({"override": {"env": {"CONC": "4"}}}, "sets `CONC`"),
        ({"override": {"args": {"max-tokens": 4}}}, "compiles none"),
        ({"override": {"image": "a"}, "vary": {"image": ["b"]}}, "given twice"),
        ({"vary": {"BATCH": [1]}}, "vary.BATCH"),
        ({"vary": {"env.A": []}}, "at least one value"),
        ({"vary": {f"env.{name}": list(range(50)) for name in "ABCDEFGHIJKLMN"}}, "limit of 100000"),
        ({"search": {"targets": {"p99_ttf": {"max": 1}}}}, "did you mean `p99_ttft`"),
        ({"search": {"targets": {"p99_ttft": {"min": 1}}}}, "only a `max`"),
        ({"search": {"targets": {"p99_ttft": {"max": 1}}, "range": [8, 4]}}, "search.range"),
        ({"search": {}}, "search.targets"),
    ],
)
def test_bad_input_is_refused_by_name(site, body, named):
    site.start({"a": recipe()})
    reply = site.request("POST", "/v1/sweeps", {"keys": ["a"], **body})
    assert reply.status in (400, 422)
    assert named in reply.json["detail"]
    assert site.get("/v1/sweeps")["items"] == []


def test_any_launch_gets_the_power_of_its_own_gpus(site):
    site.command("python3", "exit 1")
    site.command("nvidia-smi", 'for i in {0..7}; do echo "$i, GPU-$i, $((100 * (i + 1))).0"; done')
    site.start({"a": recipe(tp=2)}, served())
    site.finish(site.submit())
    (row,) = site.results(1)
    assert (row["power_valid"], row["power_source"]) == (1, "sampled-power")
    assert row["avg_total_gpu_power_w"] == pytest.approx(300, rel=1e-3)
    assert row["joules_per_output_token"] == pytest.approx(300 / (2 * row["output_tput_per_gpu"]), rel=1e-3)


def test_a_client_without_a_window_gets_no_power_figure(site):
    site.command("python3", "exit 1")
    site.command("nvidia-smi", "echo 0, GPU-0, 100.0")
    site.start({"a": recipe()})
    site.finish(site.submit())
    (row,) = site.results(1)
    assert (row["power_valid"], "avg_power_w" in row) == (0, False)
    assert "does not say when" in row["power_note"]
