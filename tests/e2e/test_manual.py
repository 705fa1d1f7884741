"""Runs the commands that the manual's first two pages show, on a real Slurm."""

import re
import subprocess

import pytest
import yaml
from harness import ENVIRONMENT, ROOT, recipe, run, until
from test_presets import SCRIPT
from test_reuse import entry

KEY = "dsr1-fp8-h200-sglang"


@pytest.mark.parametrize("page", ["first-sweep.md", "moving.md"])
def test_the_commands_of(site, lab, page):
    master = {KEY: recipe([4, 8], tp=8)}
    files = {
        "benchmarks/benchmark_lib.sh": "",
        "benchmarks/single_node/fixed_seq_len/test_fp8_h200.sh": SCRIPT,
        "perf-changelog.yaml": entry(KEY, 1),
    }
    site.commit(files={"configs/nvidia-master.yaml": yaml.safe_dump(master), **files})
    site.git("checkout", "-q", "-b", "my-branch")
    site.commit(files={"perf-changelog.yaml": entry(KEY, 1) + "\n" + entry(KEY, 1234)})
    (site.folder / "InferenceX").symlink_to("repo")

    def serve():
        site.file.write_text(site.file.read_text().replace("127.0.0.1:8470", "127.0.0.1:0"))
        site.process = subprocess.Popen(
            [*site.user, "sweepd", "serve"], cwd=site.folder, env={**ENVIRONMENT, **site.env}
        )
        until((site.state / "url").exists)

    if page != "first-sweep.md":
        site.cli("init", site.repo)
        serve()
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    commands = [line[2:] for block in blocks for line in block.splitlines() if line.startswith("$ ")]
    assert len(commands) >= 6
    for command in commands:
        if command == "sweepd serve &":
            serve()
        else:
            run(*site.user, "bash", "--norc", "-e", "-c", command, cwd=site.folder, env=site.env)
    assert "succeeded" in site.cli("status").stdout
