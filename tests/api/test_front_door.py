import shutil

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from styleprint.api.choice import choose_recipe, sample_files
from tests.support import ROOT, TINY, encoded, noise, refusal, run, stored_styles, write


def test_one_command_says_its_choice_and_leaves_every_result(trained):
    out, result = trained
    assert "Chose the glyphs recipe" in result.stderr and result.stderr.splitlines()[-1].startswith("Next: ")
    assert result.stdout.startswith("Verdict: ") and result.stdout.strip().endswith(str(out / "swap.png"))
    expected = {"config.yaml", "contrastive", "cvae", "tensorboard", "model", "embeddings", "report.html"}
    assert expected <= {path.name for path in out.iterdir()}


def test_tensorboard_has_the_curves_and_the_grids(trained):
    def tags(stage):
        found = EventAccumulator(str(trained[0] / "tensorboard" / stage)).Reload().Tags()
        return {tag.removeprefix(f"{stage}/") for tag in found["scalars"] + found["images"]}

    both = {"loss", "learning_rate", "images_per_second", "data_wait_share", "feature_deviation"}
    assert both | {"knn_accuracy"} <= tags("contrastive")
    losses = {"reconstruction", "kl", "critic_bound", "mutual_information", "active_dimensions", "content_match"}
    assert both | losses | {
        "reconstructions",
        "transfer",
        "walk",
        "isolation",
        "neighbours_style",
        "neighbours_content",
    } <= tags("cvae")


def test_the_same_command_again_keeps_the_work_and_other_images_are_refused(trained, shapes, tmp_path):
    out = shutil.copytree(trained[0], tmp_path / "moved")
    said = run("styleprint", "--images", shapes, "--out", out).stderr
    assert "cvae stage" in said and "already done" in said and "0 embedded, 240 unchanged" in said
    assert "--images was" in refusal("styleprint", "--images", shapes / "arc", "--out", out)


def test_too_few_images_are_explained_and_leave_nothing_behind(shapes, tmp_path):
    assert "60 images" in refusal("styleprint", "--images", shapes / "arc", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("gpus", "size"), [(0, "128"), (1, "224")])
def test_photos_get_the_photos_recipe_at_a_size_for_the_hardware(tmp_path, gpus, size):
    photo = encoded(noise(0, 8, 8).resize((300, 240)), "JPEG")
    for number in range(200):
        write(tmp_path / f"{number}.jpg", photo)
    recipe, overrides, _ = choose_recipe(tmp_path, sample_files(tmp_path, 200), gpus)
    assert (recipe, overrides[:2]) == ("photos", ["--image.size", size])


def test_the_three_commands_work_with_their_defaults(shapes, tmp_path):
    assert "demo data" in run("accelerate.commands.launch", ROOT / "train/cvae.py", *TINY, cwd=tmp_path).stderr
    run("export.onnx", cwd=tmp_path)
    assert "demo model" in run("infer.embed", "--images", shapes, cwd=tmp_path).stderr
    assert len(stored_styles(tmp_path / "embeddings")) == 240


def test_the_preview_has_a_block_for_each_group(shapes, tmp_path):
    run("train.preview", "--images", shapes, "--out", tmp_path / "sheet.png")
    assert Image.open(tmp_path / "sheet.png").width == (68 + 10) + 6 * (3 * 68 + 10)
