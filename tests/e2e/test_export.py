"""What InferenceX-app is given."""

import io
import json
import tarfile

from harness import RESULT, recipe, served
from test_reuse import entry

SCORES = {
    "results": {
        "gsm8k": {
            "exact_match,strict-match": 0.95,
            "exact_match_stderr,strict-match": 0.01,
            "exact_match,flexible-extract": 0.96,
            "exact_match_stderr,flexible-extract": 0.02,
        }
    },
    "n-samples": {"gsm8k": {"effective": 1319}},
}
AGENTIC = {
    "conc": 2,
    "hw": "h200",
    "infmax_model_prefix": "dsr1",
    "framework": "vllm",
    "precision": "fp8",
    "tp": 8,
    "scenario_type": "agentic-coding",
    "num_requests_successful": 10,
    "request_metrics": {"throughput": {"output": {"tokens_per_second": 50}, "per_gpu": {"total_tput_tps": 40}}},
}
LAUNCH = {
    "run": f"""echo serving >server.log
        [ $IS_AGENTIC = 1 ] || {{ {RESULT} exit; }}
        mkdir results/aiperf_artifacts; echo trace >results/aiperf_artifacts/profile_export.jsonl
        echo '{json.dumps(AGENTIC)}' >"$RESULT_FILENAME.json"\n""",
    "eval": f"echo '{json.dumps(SCORES)}' >results_1.json; echo '{{}}' >samples_gsm8k_1.jsonl",
}


def sweep_all_kinds(site):
    site.commit({"old": recipe()}, {"perf-changelog.yaml": entry("old", 1)})
    site.git("checkout", "-q", "-b", "pr")
    new = recipe([64], tp=8, runner="cluster:h200-lab", **{"model-prefix": "dsr1"})
    new["scenarios"]["fixed-seq-len"][0]["isl"] = 8192
    new["scenarios"]["agentic-coding"] = [{"search-space": [{"tp": 8, "kv-offloading": "none", "conc-list": [2]}]}]
    site.commit({"old": recipe(), "a": new}, {"perf-changelog.yaml": entry("old", 1) + "\n" + entry("a", 7)})
    site.start(launch=LAUNCH)
    site.finish(site.submit(base="main", pr=7))


def test_an_export_has_every_kind_of_row_with_its_files(site):
    sweep_all_kinds(site)
    folder = site.folder / "export"
    site.cli("export", 1, folder)

    def read(pattern):
        (file,) = folder.glob(pattern)
        return json.loads(file.read_text())

    assert read("results_bmk/agg_bmk.json") == site.results(1)
    (single,) = folder.glob("bmk_dsr1*/agg_*.json")
    assert (folder / single.parent.name.replace("bmk_", "server_logs_") / "server.log").read_text() == "serving\n"
    assert read("bmk_agentic_*/*.json")["conc"] == 2
    assert len(list(folder.glob("agentic_*/aiperf_artifacts/profile_export.jsonl"))) == 1
    score, agentic_score = read("eval_results_all/agg_eval_all.json")
    assert (agentic_score["scenario_type"], agentic_score["conc"]) == ("agentic-coding", 2)
    wanted = {"hw": "CLUSTER:H200-LAB", "score": 0.95, "score_se": 0.01, "em_flexible": 0.96, "n_eff": 1319}
    assert wanted.items() <= score.items()
    assert "_8k1k_" in score["source"]
    assert read(score["source"]) == SCORES
    assert len(list(folder.glob("eval_*/samples_gsm8k_1.jsonl"))) == 2
    assert read("run-stats/run_stats.json") == {"h200": {"n_success": 4, "total": 4}}
    assert [e["config-keys"] for e in read("changelog-metadata/*.json")["entries"]] == [["a"]]
    assert len(site.results(1, "?kind=eval")) == 4

    with tarfile.open(fileobj=io.BytesIO(site.request("GET", "/v1/sweeps/1/export").body)) as archive:
        packed = {member.name: archive.extractfile(member).read() for member in archive}
    assert packed == {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
    assert "no empty folder" in site.cli("export", 1, folder, code=2).stderr


def test_simulated_results_are_not_exported(site):
    site.start({"a": recipe()}, served())
    site.finish(site.submit())
    assert "simulated" in site.get("/v1/sweeps/1/export", 409)["detail"]


def test_a_file_that_is_not_kept_is_listed_with_its_reason(site):
    site.config["artifacts"] = {"file-size": 1000}
    site.start({"a": recipe()}, {"run": f"head -c 2000 /dev/zero >large.bin; echo x >small.bin\n{RESULT}"})
    site.finish(site.submit())
    files = site.get("/v1/attempts/1/artifacts")
    assert "artifacts/small.bin" in [file["name"] for file in files["items"]]
    assert files["left_out"] == [{"name": "large.bin", "size": 2000, "reason": "it is past `artifacts.file-size`"}]
