"""The built wheel, installed outside the checkout, and used from a project that has its own train.py."""

import json
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import ROOT, TINY, users_project

SEVERAL_RANKS = """
from pathlib import Path
from styleprint.training.launch import train_in_processes
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import Run

config = load_config("handwriting", [*{tiny}, "--content.source=labels", "--content.label=folder"])
train_in_processes(Run(Path("runs/ranks")), config, "runs/mine/shards", processes=2)
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of a new environment that has the wheel, and borrows only the libraries from this one."""
    home = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home], cwd=ROOT, check=True)
    venv.create(home / "venv")
    install = ["--python", home / "venv/bin/python", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *install, *home.glob("*.whl")], check=True)
    (packages,) = home.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return home / "venv/bin"


def test_the_main_job_runs_from_a_users_project(installed, shapes, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def call(program, *arguments):
        command = [installed / program, *map(str, arguments)]
        result = subprocess.run(command, cwd=users_project(tmp_path), capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result

    where = call("python", "-c", "import styleprint; print(styleprint.__file__)").stdout
    assert Path(where).is_relative_to(installed.parent)
    hint = call("styleprint", "--images", shapes, "--out", "runs/mine", *TINY).stderr.splitlines()[-1]
    assert (tmp_path / "runs/mine/report.html").exists()
    assert len(json.loads(call(*hint.split()[1:], "--json").stdout)) == 10
    program = "import sys, styleprint; print(len(styleprint.StyleModel.load('runs/mine/model').embed(sys.argv[1:])))"
    assert call("python", "-c", program, *shapes.glob("arc/1_*")).stdout == "20\n"
    assert "All 2 ranks hold equal" in call("python", "-c", SEVERAL_RANKS.format(tiny=TINY)).stderr
    call("styleprint", "prepare", "demo", "--out", "demo")  # its fonts are in the wheel
