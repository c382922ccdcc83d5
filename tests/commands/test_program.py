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


def test_images_may_have_a_latin_1_folder_name_and_an_output_that_may_not_says_so(shapes, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    shutil.copytree(shapes, tmp_path / name)
    options = {"cwd": tmp_path, "env": {"PYTHONIOENCODING": "utf-8"}}
    run("styleprint", "--images", name, *TINY, **options)
    (folder,) = (tmp_path / "runs").iterdir()
    assert (folder / "report.html").exists()
    shutil.copytree(folder / "model", tmp_path / f"{name} model")
    assert "not UTF-8" in refusal("infer.embed", "--images", name, "--model", f"{name} model", **options)
    assert "not UTF-8" in refusal(
        "infer.embed", "--images", name, "--model", folder / "model", "--out", f"{name}s", **options
    )
