"""A failed job's held allocation, and a point as a batch script."""

import json
import os
import pty
import subprocess

import pytest
from harness import ENVIRONMENT, RESULT, gated, recipe, run, served, until
from test_real_clusters import use_pyxis

FAILS = {"run": "echo $CONC >left-behind; echo 'CUDA out of memory'; exit 1"}


def shell(site, point, *command, code=0):
    arguments = [*site.user, "sweepd", "shell", point, "--config", site.file, "--", *command]
    return run(*arguments, env=site.env, code=code, stdin=subprocess.DEVNULL)


def held_attempts(site, sweep):
    return [(point["id"], attempt) for point in site.points(sweep) for attempt in point["attempts"] if attempt["held"]]


def test_only_the_first_failure_is_held_and_its_time_is_counted(site, lab):
    gate = site.folder / "gate"
    site.start({"a": recipe([1, 2], tp=2)}, {"run": gated(gate) + FAILS["run"]})
    site.await_count(site.submit(hold="30m", canary="none"), "running", 2)
    gate.touch()
    site.finish(1, "failed")
    until(lambda: len(lab.jobs("running")) == 1 and site.pool_named("h200")["gpus_on_hold"] == 8)
    ((point, attempt),) = held_attempts(site, 1)
    assert f"enter it with `sweepd shell {point}`" in site.cli("status", "1").stdout
    assert "another point's" in shell(site, 3 - point, "true", code=1).stderr

    site.stop()
    site.start()
    seen = shell(site, point, "bash", "-c", "echo $SLURM_JOB_ID $SLURMD_NODENAME $TP $(<left-behind); exit 7", code=7)
    assert seen.stdout == f"{attempt['slurm_job_id']} {attempt['node']} 2 {point}\n"
    site.cli("shell", point, "--end")
    until(lambda: site.pool_named("h200")["gpus_used"] == 0)
    assert not lab.jobs("running")
    after = site.get(f"/v1/attempts/{attempt['id']}")
    assert after["gpu_seconds"] > attempt["gpu_seconds"]
    assert attempt["ended_at"] < after["held_until"] < attempt["held_until"]
    spent = sum(each["gpu_seconds"] for point in site.points(1) for each in point["attempts"])
    assert site.sweep(1)["gpu_seconds_wasted"] == pytest.approx(spent)


def test_a_hold_keeps_its_gpus_and_ends_by_itself(site):
    site.start(
        {"a": recipe(tp=8), "b": recipe(tp=8)}, {"run": f"[ $RECIPE_KEY = b ] || {{ {FAILS['run']}; }}\n{RESULT}"}
    )
    (failed,) = site.finish(site.submit("a", hold="6s"), "failed")
    (later,) = site.finish(site.submit("b", hold="1h"))
    assert later["attempts"][0]["started_at"] >= failed["attempts"][0]["held_until"]
    assert later["attempts"][0]["held_until"] is None
    assert site.sweep(1)["gpu_seconds"] >= 8 * 5.9
    assert "has ended" in shell(site, 1, "true", code=1).stderr
    site.await_quiet()


def test_the_shell_is_in_the_failed_servers_container_with_a_terminal_and_no_secret(site, lab):
    image = site.folder / "own.sqsh"
    image.write_text("the-image")
    (site.folder / "token").write_text("hush-hush")
    site.cluster["secrets"] = {"HF_TOKEN": "token"}
    use_pyxis(site)
    launch = served(before="echo 'CUDA out of memory'; exit 1")
    launch["services"][0]["env"] = {"OF_SERVER": "a 'b' $c"}
    site.start({"a": recipe(image=str(image))}, launch)
    site.finish(site.submit(hold="30m"), "failed")

    ours, theirs = pty.openpty()
    arguments = [*site.user, "sweepd", "shell", "1", "--config", site.file]
    with subprocess.Popen(
        arguments, env={**ENVIRONMENT, **site.env}, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        shown = b""
        while not shown.endswith(b"# "):
            shown += os.read(ours, 1000)
        os.write(
            ours, b'[ -t 0 ] && echo "$STAND_IN_IMAGE $PWD $OF_SERVER ${HF_TOKEN-none} ${PORT:+port}" >seen; exit\n'
        )
        assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)
    (seen,) = site.folder.glob("work/attempts/*/workspace/seen")
    assert seen.read_text() == "the-image /workspace a 'b' $c none port\n"
    assert run("grep", "-r", "hush-hush", site.folder / "work", code=1).stdout == ""


def test_a_shell_and_a_script_reach_a_cluster_over_ssh(site, make_lab, sshd):
    lab = make_lab()
    pool = {"partition": "h200", "gpu-check": False, "runners": ["h200"]}
    site.cluster |= {
        "backend": "slurm",
        **sshd(lab.env)[0],
        "work-dir": str(site.folder / "work"),
        "pools": {"h200": pool},
    }
    site.start({"a": recipe()}, FAILS)
    site.finish(site.submit(hold="30m"), "failed")
    assert shell(site, 1, "bash", "-c", 'echo "$0" $(<left-behind)', "two  words").stdout == "two  words 1\n"
    script = site.cli("render", "a", "--script").stdout
    run("sbatch", "--wait", input=script, env=lab.env, cwd=site.folder, code=1)
    (left,) = site.folder.glob("work/scripts/attempts/*/workspace/left-behind")
    assert left.read_text() == "1\n"


def test_a_rendered_script_imports_its_image_and_measures_without_a_daemon(site, lab):
    use_pyxis(site, **{"sbatch-args": ["--comment", 'it\'s a "test" #1']})
    site.command("enroot", 'echo imported >"${@: -2:1}"')
    (site.folder / "token").write_text("hush-hush\n")
    site.cluster["secrets"] = {"HF_TOKEN": "token"}
    site.config["launches"] = [served(run='echo "$STAND_IN_IMAGE $(<data) $HF_TOKEN ${#HF_TOKEN}"; sweepd-sim bench')]
    site.commit({"a": recipe([1, 2])}, {"data": "committed"})
    (site.repo / "data").write_text("not committed")
    site.write_config()
    assert "2: a, throughput" in site.cli("render", "a", "--script", code=2).stderr
    script = site.cli("render", "a", "--script", "--job", "2").stdout
    assert "hush-hush" not in script
    job = run(*site.user, "sbatch", "--wait", "--parsable", input=script, env=site.env, cwd=site.folder).stdout.strip()

    assert "imported committed *** 9" in (site.folder / f"slurm-{job}.out").read_text()
    assert 'Comment=it\'s a "test" #1' in lab.run("scontrol", "show", "job", job)
    (result,) = site.folder.glob("work/scripts/attempts/*/results/0/2/*.json")
    assert json.loads(result.read_text())["max_concurrency"] == 2
    assert not site.state.exists()


def test_a_hold_ends_at_the_budget(site):
    site.start({"a": recipe(tp=8)}, FAILS)
    site.finish(site.submit(hold="4h", max_gpu_hours=0.015), "failed")
    until(lambda: site.sweep(1)["gpu_seconds"] > 50 and not held_attempts(site, 1))
    site.await_quiet()


def test_a_sweep_with_a_hold_takes_over_no_job_that_has_none(site):
    gate = site.folder / "gate"
    site.start({"a": recipe(tp=8)}, {"run": gated(gate) + FAILS["run"]})
    site.await_count(site.submit(pr=1), "running")
    site.await_count(site.submit(pr=1, hold="30m"), "running")
    gate.touch()
    site.finish(2, "failed")
    assert shell(site, 2, "cat", "left-behind").stdout == "1\n"
    site.submit()
    assert "a failed job keeps 8 GPUs" in site.why(3)["reason"]
    assert "keep 8 GPUs" in site.cli("admin", "pools").stdout
