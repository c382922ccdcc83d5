import numpy as np
import pytest
from PIL import Image

from styleprint.base.errors import UserError
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import STAGES, Run
from styleprint.training.stages.sequence import train_through
from tests.support import TINY, encoded, noise, refusal, tar_bytes, write

COLLECTIONS = {
    "blank": lambda number: Image.new("L", (32, 32), 255),
    "blank scans": lambda number: Image.fromarray(250 + np.array(noise(number)) % 5),
    "blank in two shades": lambda number: Image.new("L", (32, 32), number % 2 * 255),
    "identical": lambda number: noise(0),
    "identical but for a few": lambda number: noise(number if number < 5 else 0),
}


@pytest.mark.parametrize("source", [[], ["--content.source", "labels"], ["--memory_mb", "0"]])
@pytest.mark.parametrize("name", COLLECTIONS)
def test_a_collection_without_variety_is_refused_before_training(tmp_path, name, source):
    tar = write(tmp_path / "a.tar", tar_bytes({f"{row}.png": encoded(COLLECTIONS[name](row)) for row in range(100)}))
    run = Run(tmp_path / "run")
    with pytest.raises(UserError, match=f"are {name.split()[0]}"):
        train_through("cvae", run, load_config("demo", [*TINY, *source]), str(tar))
    assert not any(map(run.started, STAGES))


def test_the_one_command_refuses_identical_images(tmp_path):
    for number in range(220):
        write(tmp_path / "images" / f"{number}.png", encoded(noise(0)))
    assert "are identical" in refusal("styleprint", "--images", tmp_path / "images", "--out", tmp_path / "run", *TINY)
