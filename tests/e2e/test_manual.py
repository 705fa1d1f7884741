"""Runs the manual's examples on a real Slurm, and compares their output. SWEEPD_RECORD=1 writes it into the pages."""

import contextlib
import os
import pty
import re
import subprocess

import pytest
import yaml
from harness import ENVIRONMENT, ROOT, recipe, until
from test_reuse import entry

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
KEY = "dsr1-fp8-h200-sglang"


def commit_repository(site):
    def master(version):
        dsr1 = {"model": "deepseek-ai/DeepSeek-R1", "model-prefix": "dsr1", "framework": "sglang"}
        gptoss = {"model": "openai/gpt-oss-120b", "model-prefix": "gptoss", "precision": "fp4"}
        recipes = {
            KEY: recipe([4, 8, 16], tp=8, image=f"lmsysorg/sglang:v0.5.{version}", **dsr1),
            "gptoss-fp4-h200-vllm": recipe([4, 64], image="vllm/vllm-openai:v0.11.0", **gptoss),
        }
        return {"configs/nvidia-master.yaml": yaml.safe_dump(recipes)}

    script = (ROOT / "tests/e2e/stand_ins/manual-script").read_text()
    files = {f"benchmarks/single_node/fixed_seq_len/{name}_h200.sh": script for name in ("dsr1_fp8", "gptoss_fp4")}
    site.commit(files={**master(1), **files, "benchmarks/benchmark_lib.sh": "", "perf-changelog.yaml": entry(KEY, 1)})
    site.git("checkout", "-q", "-b", "my-branch")
    site.commit(files={**master(9), "perf-changelog.yaml": entry(KEY, 1) + "\n" + entry(KEY, 1234)})
    site.repo = site.repo.rename(site.folder / "InferenceX")
    for path in [site.repo, *site.repo.rglob("*")]:
        path.chmod(0o777 if path.is_dir() else 0o666)


def serve(site, settings=""):
    text = site.file.read_text().replace("127.0.0.1:8470", "127.0.0.1:0")
    site.file.write_text(f"{text}poll-interval: 200ms\n{settings}")
    with (site.folder / "daemon.log").open("w") as log:
        site.process = subprocess.Popen(
            [*site.user, "sweepd", "serve"], cwd=site.folder, env={**ENVIRONMENT, **site.env}, stderr=log
        )
    until((site.state / "url").exists)


def on_terminal(site, command):
    """What stays on the screen."""
    ours, theirs = pty.openpty()
    arguments = [*site.user, "bash", "--norc", "-c", command]
    shown = b""
    with subprocess.Popen(
        arguments,
        cwd=site.folder,
        env={**ENVIRONMENT, **site.env},
        stdin=subprocess.DEVNULL,
        stdout=theirs,
        stderr=theirs,
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    text = re.sub(r".*\x1b\[K", "", shown.decode().replace("\r\n", "\n"))
    return text.replace(str(site.folder), "/home/me")


def without_what_varies(text):
    """Times, commits, the node that Slurm chose, and seconds on GPUs."""
    text = re.sub(r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?|\b[0-9a-f]{12,}\b|\bh200-\d|\b0\.0\d\b", "#", text)
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_of(site, lab, page):
    commit_repository(site)
    text = page.read_text()
    if "$ sweepd init" not in text:
        site.cli("init", site.repo)
        serve(site, "".join(re.findall(r"```yaml\n(teams:.*?)```", text, re.DOTALL)))

    def run_example(example):
        command, documented = example.groups()
        if command == "sweepd serve &":
            serve(site)
            return example[0]
        output = on_terminal(site, command)
        if not os.environ.get("SWEEPD_RECORD"):
            assert without_what_varies(output) == without_what_varies(documented), command
        return f"$ {command}\n{output}"

    recorded = EXAMPLE.sub(run_example, text)
    if os.environ.get("SWEEPD_RECORD"):
        page.write_text(recorded)


def test_each_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (page.name, path, anchor)
