import numpy as np
from PIL import Image

from styleprint.analysis import layouts
from tests.support import refusal, run


def paint(styles, contents):
    """A stand-in decoder: one pixel, red for the content and green for the style."""
    return np.uint8(np.column_stack([contents[:, 0], 100 + 10 * styles[:, 0], 0 * styles[:, 0]])).reshape(-1, 1, 1, 3)


def cells(picture):
    return picture[layouts.FRAME :: 1 + 2 * layouts.FRAME, layouts.FRAME :: 1 + 2 * layouts.FRAME]


def test_transfer_rows_keep_their_content_and_columns_their_style():
    contents, styles = np.float32([[1], [2]]), np.float32([[3], [4], [5]])
    grid = cells(
        layouts.transfer(paint, np.zeros((2, 1, 1, 3), np.uint8), contents, np.zeros((3, 1, 1, 3), np.uint8), styles)
    )
    assert grid[1:, 1:, 0].tolist() == [[1, 1, 1], [2, 2, 2]] and grid[1:, 1:, 1].tolist() == [[130, 140, 150]] * 2


def test_the_walk_runs_through_zero_to_norm_three():
    assert cells(layouts.walk(paint, np.float32([[1]]), np.float32([7]), steps=3))[0, :, 1].tolist() == [70, 100, 130]


def test_isolation_ends_with_zero_style():
    blank = np.zeros((1, 1, 1, 3), np.uint8)
    assert cells(layouts.isolation(paint, blank, blank, np.float32([[2]]), np.float32([[1]])))[2:, 0, 1].tolist() == [
        120,
        100,
    ]


def test_the_transfer_command_draws_a_grid_and_overwrites_only_when_asked(model_folder, shapes, tmp_path):
    arguments = ["--model", model_folder, "--content", shapes / "arc/1_00.png", "--out", tmp_path / "grid.png"]
    arguments += ["--style", shapes / "line/1_00.png", shapes / "line/5_00.png"]
    run("infer.transfer", *arguments)
    assert Image.open(tmp_path / "grid.png").size == (3 * 36, 2 * 36)
    assert "--overwrite" in refusal("infer.transfer", *arguments)
