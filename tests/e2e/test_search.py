"""Searches for the highest concurrency within a latency target."""

import shutil

import pytest
from harness import ROOT, recipe, run, served, until

# A millisecond for each token and user.
CLIENT = """printf '{"completed":%s,"total_output_tokens":100,"output_throughput":50,"total_token_throughput":400,"median_tpot_ms":%s}' $CONC $CONC >"$RESULT_FILENAME.json"\n"""
TARGET = {"targets": {"median_tpot": {"max": 0.0205}}}


def searches(site, sweep):
    return site.get(f"/v1/sweeps/{sweep}/search")["items"]


def test_a_search_survives_a_restart_and_the_next_starts_from_its_answer(site):
    site.start({"a": recipe([1, 64])}, {"run": CLIENT})
    site.cli("submit", "a", "--target", "median_intvty>=48")
    until(lambda: len(searches(site, 1)[0]["probes"]) > 2)
    site.kill()
    site.start()
    site.finish(1)
    (first,) = searches(site, 1)
    assert (first["best_conc"], first["bracket"], first["stopped"]) == (20, [20, 21], "converged")
    assert [p["outcome"] for p in first["probes"] if p["conc"] in (20, 21)].count("met") == 2
    assert "converged" in site.cli("search", 1).stdout
    site.post("/v1/sweeps/1/publish", 409)

    site.finish(site.submit(search=TARGET))
    (second,) = searches(site, 2)
    assert second["best_conc"] == second["probes"][0]["conc"] == 20
    assert len(second["probes"]) < len(first["probes"])


def test_running_out_of_memory_is_a_miss_and_a_passing_fault_says_nothing(site):
    lost = site.folder / "lost"
    script = f"""
        ((CONC <= 5)) || {{ echo Starting to load model; echo 'torch.OutOfMemoryError: CUDA out of memory'; exit 1; }}
        [[ $CONC != 4 || -e {lost} ]] || {{ touch {lost}; echo 'OSError: [Errno 116] Stale file handle'; exit 1; }}
        {CLIENT}"""
    site.start({"a": recipe([2])}, {"run": script})
    site.finish(site.submit(search={**TARGET, "range": [1, 64]}))
    (arm,) = searches(site, 1)
    assert (arm["bracket"], lost.exists()) == ([5, 6], True)
    assert {p["outcome"] for p in arm["probes"] if p["conc"] > 5} == {"out-of-memory"}
    site.post("/v1/sweeps/1/retry", 409)


def test_each_variant_is_searched_and_probes_share_a_server(site):
    launch = served(run=f"CONC=$((CONC * COST))\n{CLIENT}", **{"share-server": True})
    site.start({"a": recipe([1, 64])}, launch)
    points = site.finish(site.submit(search=TARGET, vary={"env.COST": [1, 2]}))
    assert [(arm["variant"], arm["best_conc"]) for arm in searches(site, 1)] == [("env.COST=1", 20), ("env.COST=2", 10)]
    assert len({a["id"] for p in points for a in p["attempts"]}) <= len(points) / 2


def test_a_search_that_cannot_answer_fails_and_goes_on_after_a_retry(site):
    mended = site.folder / "mended"
    site.start({"a": recipe([1, 4])}, {"run": f"[ -e {mended} ] || exit 0\n{CLIENT}"})
    site.finish(site.submit(search=TARGET), "failed")
    mended.touch()
    site.post("/v1/sweeps/1/retry")
    site.finish(1)
    assert (searches(site, 1)[0]["best_conc"], searches(site, 1)[0]["stopped"]) == (4, "none-fails")

    site.finish(site.submit(search={"targets": {"p99_ttft": {"max": 1}}}), "failed")
    assert searches(site, 2)[0]["probes"][0]["reason"] == "its result has no `p99_ttft`"


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on the PATH")
def test_a_search_against_a_real_engine(site):
    model = site.folder / "tiny.gguf"
    run(ROOT / "tests/tools/tiny-gguf", model)
    command = f'exec llama-server --model {model} --alias "$MODEL" --host 127.0.0.1 --port "$PORT" --threads 1'
    service = {"name": "server", "command": command, "ready": {"completion": True}}
    site.start({"tiny": recipe([1, 4])}, {"services": [service], "run": "sweepd-sim bench", "share-server": True})
    site.finish(site.submit(search={"targets": {"p99_ttft": {"max": 600}}}))
    (arm,) = searches(site, 1)
    assert (arm["best_conc"], arm["stopped"]) == (4, "none-fails")
    assert all(probe["values"]["p99_ttft"] > 0 for probe in arm["probes"])
