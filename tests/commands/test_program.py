import os
import shutil

import pytest

from styleprint.base.errors import UserError
from styleprint.commands.program import Parser, add_label_arguments
from tests.support import TINY, refusal, run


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
    shutil.copytree(shapes, tmp_path / name)
    options = {"cwd": tmp_path, "env": {"PYTHONIOENCODING": "utf-8"}}
    run("styleprint", "--images", name, *TINY, **options)
    (folder,) = (tmp_path / "runs").iterdir()
    assert (folder / "report.html").exists()
    shutil.copytree(folder / "model", tmp_path / f"{name} model")
    assert "not UTF-8" in refusal("infer.embed", "--images", name, "--model", f"{name} model", **options)
    for counted in ("240 embedded", "240 unchanged"):
        embedding = run("infer.embed", "--images", name, "--model", folder / "model", "--out", f"{name}s", **options)
        assert counted in embedding.stderr
    assert "_" in run("infer.search", "--embeddings", f"{name}s", "--query", "arc/1_00.png", **options).stdout
    run("train.cvae", "--shards", folder / "shards", "--run", f"{name} run", *TINY, **options)
    assert any((tmp_path / f"{name} run/tensorboard/contrastive").iterdir())
