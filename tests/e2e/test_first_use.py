"""`init`, `check`, `check --probe`, the starters and the archive, as a new user meets them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import BIN, ENVIRONMENT, ROOT, recipe, run, until
from recipe_site import install_pyxis
from test_real_clusters import use_pyxis

SCRIPTS = {
    "benchmarks/benchmark_lib.sh": "",
    "benchmarks/single_node/fixed_seq_len/test_fp8_h200.sh": "SERVER_LOG=/workspace/server.log",
}


def gpus_named(site, name):
    site.command("nvidia-smi", f'for gpu in {{0..7}}; do echo "$gpu, GPU-$gpu, {name}, 143771, 0"; done')


def test_init_gives_scripts_their_cache_and_their_mount_point(site, lab):
    install_pyxis(site)
    site.commit({"plain": recipe(), "hopper": recipe(image="lmsysorg/sglang:deepseek-v4-hopper")}, SCRIPTS)
    site.cli("init", site.repo)
    assert "0 errors, 0 warnings" in site.cli("check").stdout
    plain, hopper = json.loads(site.cli("render", "plain", "hopper", "--json").stdout)
    cache = f"{site.folder}/cache/huggingface"
    assert (plain["env"]["HF_HUB_CACHE"], plain["container"]["mounts"]) == (cache, [f"{cache}:{cache}"])
    assert (plain["container"]["workspace"], hopper["container"]["workspace"]) == ("/workspace", "/ix")
    pool = yaml.safe_load(site.file.read_text())["clusters"]["main"]["pools"]["gb300"]
    assert (pool["cpus-per-gpu"], pool["mem-per-gpu"]) == (4, "15200MiB")


def test_check_fails_where_the_first_submission_or_job_would(site, lab):
    site.commit({"a": recipe()}, SCRIPTS)
    site.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},utils/aiperf")
    site.git("commit", "-q", "-m", "a submodule that nobody has")
    site.cli("init", site.repo)
    said = site.cli("check", code=2).stdout
    assert "git submodule update --init utils/aiperf" in said
    assert "need their image and its /workspace; set `container" in said


def test_check_warns_of_what_wastes_time_or_falsifies_results(site, lab):
    install_pyxis(site)
    powered = {
        "fixed-seq-len": [
            {"isl": 8192, "osl": 1024, "require-power": True, "search-space": [{"tp": 2, "conc-list": [1]}]}
        ]
    }
    site.commit({"a": recipe(scenarios=powered), "wide": recipe(tp=16)}, SCRIPTS)
    site.pool.update({"container": "pyxis", "exclusive": False})
    del site.pool["cpus-per-gpu"], site.pool["mem-per-gpu"]
    site.config["launches"] = [{"preset": "inferencex-script"}]
    site.write_config()
    (site.repo / "benchmarks/benchmark_lib.sh").write_text("edited")
    said = site.cli("check").stdout
    for warning in (
        "set `cpus-per-gpu`",
        "set `mem-per-gpu`",
        "downloads its weights again",
        "requires power on part of a node",
        "uncommitted changes",
        "wide: cannot be submitted whole",
        "Only 1 of the recipes can be submitted",
    ):
        assert warning in said
    site.commit({"wide": recipe(tp=16)})
    assert "no recipe can be submitted" in site.cli("check", code=2).stdout


def test_check_groups_problems_with_errors_first(site):
    repeated = {f"r{n}": recipe([n, n]) for n in range(1, 31)}
    site.commit({**repeated, "bad": recipe(tp="two")})
    lines = run("sweepd", "check", site.repo, code=2).stdout.splitlines()
    assert "error: bad" in lines[0]
    assert "  and 27 more of this kind; --all lists them" in lines
    assert len(lines) < 12
    assert run("sweepd", "check", site.repo, "--all", code=2).stdout.count("repeated point") == 30


def test_init_takes_the_extra_field_that_an_error_recommends(site):
    site.commit({"a": recipe(**{"cache-mode": "fast"})})
    assert "--extra-field cache-mode" in run("sweepd", "check", site.repo, code=2).stdout
    site.cli("init", "--extra-field", "cache-mode", site.repo)
    assert "1 recipes: 0 errors" in site.cli("check").stdout


def test_a_checkout_from_before_july_gets_one_error(site):
    site.commit(files={".github/configs/nvidia-master.yaml": "a: {seq-len-configs: []}\nb: {seq-len-configs: []}\n"})
    master = site.repo / ".github/configs/nvidia-master.yaml"
    for arguments in (
        ["check", site.repo],
        ["check", site.repo / ".github"],
        ["check", "--config-files", master],
        ["init", site.repo],
    ):
        done = run("sweepd", *arguments, code=2, cwd=site.folder)
        assert "before July 2026" in done.stdout + done.stderr
        assert len((done.stdout + done.stderr).splitlines()) <= 2


def test_the_probe_reports_what_a_benchmark_would_get(site, lab):
    use_pyxis(site, caches={"HF_HUB_CACHE": "cache"}, mounts=[f"{site.repo}:/data"])
    gpus_named(site, "NVIDIA H200")
    site.cluster["pools"] = {"h200": site.pool}
    site.commit({"a": recipe()})
    site.write_config()
    said = site.cli("check", "--probe").stdout
    for node in ("h200-1", "h200-2"):
        assert f"pool h200, node {node}:\n  GPUs: 8 x NVIDIA H200, 140 GiB each\n  CPUs: 16\n" in said
    for line in (
        "container: starts",
        f"mount {site.repo}: present",
        "Python: Python 3",
        "127.0.0.1 reaches the other node",
    ):
        assert said.count(line) == 2
    until(lambda: not lab.jobs("running,pending") and not list(site.folder.glob("work/attempts/*")))


def test_the_probe_says_what_to_change(site, lab):
    ephemeral = Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0]
    use_pyxis(site, exclusive=False, mounts=["absent:/data"], caches={"HF_HUB_CACHE": "/proc/cache"}, models=["none"])
    site.pool.update({"env": {"INFERENCEX_RESULTS_PYTHON": "python3.99"}, "ports": f"{ephemeral}-{int(ephemeral) + 9}"})
    del site.pool["cpus-per-gpu"]
    gpus_named(site, "NVIDIA GH200 480GB")
    site.config["launches"] = [{"preset": "inferencex-script"}]
    site.commit({"a": recipe()})
    del site.cluster["pools"]["b300"], site.cluster["pools"]["gb300"]
    site.write_config()
    said = site.cli("check", "--probe", "--all", code=2).stdout
    for finding in (
        "the GPU is `NVIDIA GH200 480GB`, and the pool's SKU is `h200`",
        "gets 1 of",
        "absent does not exist; correct `mounts`",
        "the cache /proc/cache cannot be written",
        "none does not exist, so its weights come from the Hub",
        "`python3.99` does not run",
        "move `ports` out of that range",
        "container: starts",
    ):
        assert finding in said


def test_a_probe_that_gets_no_node_is_cancelled(site, lab):
    lab.run("sbatch", "-p", "b300", "--exclusive", "-o", "/dev/null", "--wrap", "sleep 1000")
    until(lambda: lab.jobs("running"))
    site.cluster["pools"] = {"b300": site.cluster["pools"]["b300"]}
    site.commit({"a": recipe(runner="b300")})
    site.write_config()
    assert "it was not probed" in site.cli("check", "--probe", "--queue-minutes", 0).stdout
    assert [job["state"] for job in lab.jobs() if "probe" in job["name"]] == ["CANCELLED"]


def test_a_probe_makes_do_with_one_node_and_counts_each_finding_once(site, lab):
    site.cluster["pools"] = {"h200": site.pool | {"exclude": ["h200-1"]}}
    gpus_named(site, "NVIDIA H100")
    site.commit({"a": recipe()})
    site.write_config()
    done = site.cli("check", "--probe", code=2)
    assert "network is not probed" in done.stderr
    assert "node h200-2" in done.stdout
    assert f"1 errors, {done.stdout.count('warning:')} warnings" in done.stdout


def test_check_warns_of_files_that_a_sweep_would_lack(site):
    site.pool["container"] = "apptainer"
    site.commit({"a": recipe(model="/weights/mine")})
    (site.repo / "configs/new-master.yaml").write_text(yaml.safe_dump({"b": recipe(tp=2)}))
    site.write_config()
    said = site.cli("check", "--offline").stdout
    assert "uncommitted" in said
    assert "add /weights/mine to `mounts`" in said


def start_starter(site, engine, model=None):
    run("sweepd", "init", "--starter", engine, "mine", cwd=site.folder, env=site.env)
    master = site.folder / "mine/configs/starter-master.yaml"
    lines = [f"  model: {model}" if model and "EDIT" in line else line for line in master.read_text().splitlines()]
    master.write_text("\n".join(lines))
    assert "1 recipes: 0 errors, 0 warnings" in site.cli("check").stdout
    site.config = yaml.safe_load(site.file.read_text()) | {"listen": "127.0.0.1:0"}
    site.start()
    site.cli("submit", "starter", "--wait")
    return site.results(1)


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on the PATH")
def test_the_llama_cpp_starter_gives_a_curve_after_one_edit(site):
    run(ROOT / "tests/tools/tiny-gguf", site.folder / "tiny.gguf")
    site.env["LLAMA_ARG_THREADS"] = "1"
    rows = start_starter(site, "llama.cpp", site.folder / "tiny.gguf")
    assert [row["conc"] for row in rows] == [1, 2, 4, 8]
    assert all("simulated" not in row for row in rows)
    # Prompts are as long as the answers, as the recipe says.
    assert all(row["input_tput_per_gpu"] == pytest.approx(row["output_tput_per_gpu"], rel=0.05) for row in rows)
    assert (
        "exists already"
        in run("sweepd", "init", "--starter", "vllm", "mine", "-o", "other.yaml", cwd=site.folder, code=2).stderr
    )


OPTION = 'option() { local name=$1; shift; while (($#)); do [[ $1 != "$name" ]] || echo "$2"; shift; done; }\n'


@pytest.mark.parametrize("engine", ["vllm", "sglang"])
def test_the_other_starters_with_stand_ins(site, engine):
    common = '"max_concurrency": \'$CONC\', "completed": 99, "total_output_tokens": 9, "output_throughput": 2'
    site.command(
        "vllm",
        f"""{OPTION}[[ $1 != serve ]] || exec sweepd-sim serve --port $(option --port "$@")
        echo '{{{common}, "total_token_throughput": 5}}' >$(option --result-filename "$@")""",
    )
    site.command(
        "python3",
        f"""{OPTION}[[ $2 != sglang.launch_server ]] || exec sweepd-sim serve --port $(option --port "$@")
        echo '{{{common}, "input_throughput": 3, "request_rate": Infinity}}' >>$(option --output-file "$@")""",
    )
    assert [(row["conc"], row["tput_per_gpu"]) for row in start_starter(site, engine)] == [
        (1, 5),
        (4, 5),
        (16, 5),
        (64, 5),
    ]


def test_a_clients_file_is_found_under_its_own_name_and_an_old_one_is_not(site):
    aiperf = {
        "request_count": {"avg": 9},
        "total_osl": {"avg": 9},
        "output_token_throughput": {"avg": 2},
        "total_token_throughput": {"avg": 5},
    }
    site.commit(
        {"a": recipe([1, 2])}, {"aiperf.json": json.dumps(aiperf), "profile_export_aiperf.json": json.dumps(aiperf)}
    )
    site.start(
        launch={"run": "((CONC > 1)) || install -D aiperf.json artifacts/m-concurrency1/profile_export_aiperf.json"}
    )
    assert [point["state"] for point in site.finish(site.submit(), "failed")] == ["succeeded", "failed"]
    assert [(row["client"], row["tput_per_gpu"]) for row in site.results(1)] == [("aiperf", 5)]


def bare_root(root):
    """Has git, bash, Slurm's commands and BusyBox. Their own libraries are where sweepd's loader does not look."""
    (root / "bin").mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin")
    for name in run("busybox", "--list").stdout.split():
        if name != "busybox":
            (root / "bin" / name).symlink_to("busybox")
    (root / "host").mkdir()
    plugins = Path("/usr/lib/x86_64-linux-gnu/slurm-wlm")
    shutil.copytree(plugins, root / plugins.relative_to("/"))
    programs = [shutil.which(name) for name in ("bash", "git", "sbatch", "squeue", "scancel", "sinfo", "srun")]
    for program in [*programs, plugins / "auth_munge.so"]:
        for file in [program, *(word for word in run("ldd", program).stdout.split() if word.startswith("/"))]:
            shutil.copy(file, root / "host")
    for name in (Path(program).name for program in programs):
        script = f'#!/bin/sh\nexec /host/ld-linux-x86-64.so.2 --library-path /host /host/{name} "$@"\n'
        (root / "bin" / name).write_text(script)
        (root / "bin" / name).chmod(0o755)
    (root / "etc").mkdir()
    (root / "etc/hosts").write_text(f"127.0.0.1 localhost {os.uname().nodename}\n")
    shutil.copy("/etc/passwd", root / "etc")


def test_the_archive_runs_where_none_of_our_libraries_is(site, make_lab, tmp_path_factory):
    archives = list(BIN.parent.glob("sweepd-*-linux-x86_64.tar.gz"))
    if not archives or run("unshare", "--map-root-user", "--mount", "true", code=None).returncode != 0:
        pytest.skip("there is no archive, or this machine allows no private mounts")
    lab = make_lab()
    root = tmp_path_factory.mktemp("root")
    bare_root(root)
    home = site.folder / "my tools"
    home.mkdir()
    run("tar", "-xf", archives[0], "-C", home)
    assert "aarch64" in run("file", home / "sweepd/libexec/sweepd-agent-aarch64").stdout

    mounts = " && ".join(
        f'mount --mkdir --rbind "{path}" "{root}{path}"' for path in ("/proc", "/dev", site.folder, lab.folder)
    )
    enter = f'{mounts} && exec /usr/sbin/chroot {root} /bin/env PATH=/bin "$@"'
    namespace = (
        ["unshare", "--mount"] if os.getuid() == 0 else ["unshare", "--map-current-user", "--keep-caps", "--mount"]
    )
    sweepd = [*namespace, "sh", "-c", enter, "sh", home / "sweepd/bin/sweepd"]
    assert (
        "simulated" in run(*sweepd, "demo", "--exit", "--listen", "127.0.0.1:0", "--dir", site.folder / "demo").stdout
    )

    site.commit({"a": recipe([1, 2])})
    site.env |= lab.env
    site.cluster.update(
        {"backend": "slurm", "pools": {"h200": {"partition": "h200", "nodes": 2, "min-free-disk": "1MB"}}}
    )
    site.write_config()
    assert "0 errors" in run(*sweepd, "check", "--config", site.file, env=site.env).stdout
    site.process = subprocess.Popen([*sweepd, "serve", "--config", site.file], env=ENVIRONMENT | site.env)
    until((site.state / "url").exists)
    assert "2 succeeded" in run(*sweepd, "submit", "a", "--wait", "--config", site.file, env=site.env).stdout
    assert len(lab.jobs("completed,completing,running")) == 2

    unit = home / "sweepd/share/sweepd.service"
    unit.write_text(unit.read_text().replace("%h/sweepd/bin/sweepd", str(BIN / "sweepd")))
    assert run("systemd-analyze", "verify", unit).stderr == ""
