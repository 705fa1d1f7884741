import shutil
import tempfile
from pathlib import Path

import pytest
from harness import INFERENCEX, Lab, Site


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path)
    yield made
    made.close()
    if (tmp_path / "daemon.log").exists():
        print(made.log()[-4000:])
        assert "sweepd has a fault" not in made.log()


@pytest.fixture
def make_lab():
    labs = []

    def make(settings=""):
        # Its sockets need a short path.
        labs.append(Lab(Path(tempfile.mkdtemp(prefix="lab", dir="/tmp")), settings))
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
def inferencex():
    if not INFERENCEX.is_dir():
        pytest.skip("InferenceX's files are not here; set INFERENCEX_DATA")
    return INFERENCEX
