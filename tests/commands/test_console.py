import re
import subprocess
import sys

import pytest

import styleprint
from styleprint.commands.console import PROGRAMS
from tests.support import ROOT, TINY, free_port, refusal, run, users_project


def test_help_lists_every_subcommand_and_imports_nothing_heavy():
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "styleprint", "--help"], capture_output=True)
    assert all(f"\n  {name} ".encode() in result.stdout for name in PROGRAMS)
    assert b"styleprint.commands.console" in result.stderr and not re.search(b"numpy|tqdm|PIL", result.stderr)


def test_version_and_an_unknown_subcommand():
    assert run("styleprint", "--version").stdout == f"styleprint {styleprint.__version__}\n"
    assert "emebd is not a command" in refusal("styleprint", "emebd")


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_subcommand_is_our_program_even_beside_the_users_own(name, tmp_path):
    said = run("styleprint", name, "--help", cwd=users_project(tmp_path)).stdout
    assert said.startswith(f"usage: styleprint {name} ")


def test_a_users_folder_without_an_init_file_stays_importable(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train/mine.py").write_text("print('mine')")
    assert run("train.mine", cwd=tmp_path).stdout == "mine\n"


def test_hints_name_only_the_installed_command():
    files = [
        file for top in ("styleprint", "train", "export", "infer", "shards") for file in ROOT.glob(f"{top}/**/*.py")
    ]
    checkout_only = re.compile(r"python -m|launch train/|pip install '?\.")
    assert len(files) > 100 and not [file for file in files if checkout_only.search(file.read_text())]


def test_the_command_trains_on_several_ranks_from_any_folder(shape_shards, tmp_path):
    launch = ["--multi_gpu", "--num_processes", 2, "--main_process_port", free_port(), "-m", "styleprint", "train"]
    job = ["--shards", shape_shards, "--config", "handwriting", "--content.source", "labels", *TINY]
    said = run("accelerate.commands.launch", *launch, *job, cwd=users_project(tmp_path)).stderr
    assert "All 2 ranks hold equal cvae weights" in said
