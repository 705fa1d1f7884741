import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ENVIRONMENT, INFERENCEX, Lab, Site, run, until
from outside import SECRET, serving


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path)
    yield made
    made.close()
    if (tmp_path / "daemon.log").exists():
        print(made.log()[-4000:])
        assert ("sweepd has a fault" in made.log()) == made.breaks_an_invariant


@pytest.fixture
def make_lab():
    labs = []

    def make(settings="", accounting=False):
        # Its sockets need a short path.
        labs.append(Lab(Path(tempfile.mkdtemp(prefix="lab", dir="/tmp")), settings, accounting))
        return labs[-1]

    yield make
    for lab in labs:
        lab.control("down")
        shutil.rmtree(lab.folder)


@pytest.fixture
def lab(make_lab, site):
    made = make_lab()
    site.use_slurm(made)
    return made


@pytest.fixture
def outside(site):
    (site.folder / "secret").write_bytes(SECRET + b"\n")
    (site.folder / "token").write_text("outside-token")
    with serving() as server:
        site.config |= {
            "github": {
                "repository": "org/repo",
                "api-url": server.url,
                "token-file": "token",
                "webhook-secret-file": "secret",
                "login": "sweepd-bot",
                "comment-interval": "0s",
                "write-interval": "0s",
            },
            "slack": {"signing-secret-file": "secret", "token-file": "token", "api-url": server.url, "users": ["U1"]},
            "webhooks": [{"url": f"{server.url}/hook", "secret-file": "secret"}],
        }
        yield server


@pytest.fixture
def inferencex():
    if not INFERENCEX.is_dir():
        pytest.skip("InferenceX's files are not here; set INFERENCEX_DATA")
    return INFERENCEX


@pytest.fixture
def sshd(tmp_path):
    started = []

    def start(env):
        folder = tmp_path / f"sshd{len(started)}"
        folder.mkdir()
        for name in ("host", "user"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        variables = " ".join(
            f"{name}={value}" for name, value in {**env, "HOME": folder, "PATH": ENVIRONMENT["PATH"]}.items()
        )
        (folder / "config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\nPidFile {folder}/pid\nSetEnv {variables}\n"
        )
        started.append(subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "config", "-E", folder / "log"]))
        until((folder / "pid").exists)
        options = [
            "-F/dev/null",
            f"-p{port}",
            f"-i{folder}/user",
            "-oStrictHostKeyChecking=no",
            "-oUserKnownHostsFile=/dev/null",
            "-oLogLevel=ERROR",
        ]
        return {"ssh": "127.0.0.1", "ssh-options": options}, started[-1], folder / "log"

    yield start
    for process in started:
        process.kill()
        process.wait()
