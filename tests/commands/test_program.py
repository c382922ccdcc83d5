import os
import shutil

import pytest

from styleprint.api.names import run_named_after
from styleprint.base.errors import UserError
from styleprint.commands.program import Parser, add_label_arguments
from tests.support import TINY, run


def parse(line):
    parser = Parser("pack", None)
    parser.add_argument("--seed", type=int, default=0)
    add_label_arguments(parser)
    return parser.parse_args(line.split())


@pytest.mark.parametrize("line", ["--seed 0 --seed 1", "--labels a.csv --labels=b.csv"])
def test_an_option_with_two_values_is_refused(line):
    with pytest.raises(UserError, match=f"{line.split()[0]}: given more than once"):
        parse(line)


def test_an_option_may_repeat_its_value():
    assert parse("--seed 1 --seed 1").seed == 1


def test_images_runs_and_embeddings_may_have_latin_1_names(shapes, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    shutil.copytree(shapes, tmp_path / name / name)
    options = {"cwd": tmp_path / name, "env": {"PYTHONIOENCODING": "utf-8"}}
    folder = tmp_path / name / f"{name} run"
    assert "240 embedded" in run("styleprint", "--images", name, "--out", folder, *TINY, **options).stderr
    assert any((folder / "tensorboard/contrastive").iterdir())
    assert (folder / "report.html").exists() and any((folder / "tensorboard/cvae").iterdir())
    outputs = ["--model", folder / "model", "--out", folder / "embeddings", "--with-content"]
    assert "240 unchanged" in run("infer.embed", "--images", name, *outputs, **options).stderr
    assert (
        "_" in run("infer.search", "--embeddings", folder / "embeddings", "--query", "arc/1_00.png", **options).stdout
    )


def test_a_default_run_is_named_in_utf_8(tmp_path):
    assert run_named_after(tmp_path / os.fsdecode(b"caf\xe9")).name == "caf\ufffd"
