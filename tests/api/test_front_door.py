import shutil

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from styleprint.api import pipeline
from styleprint.api.choice import choose_recipe, sample_files
from styleprint.api.pipeline import pack, run_everything
from styleprint.base.errors import UserError
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.stores.folder import FolderStore
from styleprint.data.writer import Packing, write_shards
from styleprint.training.export.folder import export_run
from styleprint.training.runs.run import Run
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


def test_moved_images_and_a_moved_run_go_on_and_the_users_files_are_left_alone(trained, shapes, tmp_path):
    out, images = shutil.copytree(trained[0], tmp_path / "run"), shutil.copytree(shapes, tmp_path / "moved")
    page = (out / "report.html").read_bytes()
    theirs = [write(out / name, b"the user's") for name in ("report.clusters.csv", "swap.png")]
    for _ in range(2):
        result = run("styleprint", "--images", images, "--out", out)
        assert "0 embedded, 240 unchanged" in result.stderr and f"Report: {out / 'report-2.html'}" in result.stdout
    assert all(file.read_bytes() == b"the user's" for file in theirs) and (out / "report.html").read_bytes() == page
    assert {file.name for file in out.glob("*-[0-9]*")} == {"report-2.html", "report-2.clusters.csv", "swap-2.png"}
    assert "report-2.clusters.csv lists" in (out / "report-2.html").read_text()


def test_a_run_without_embeddings_tells_its_moved_images_from_others(trained, shapes, tmp_path):
    unfinished = Run(shutil.copytree(trained[0], tmp_path / "run", ignore=shutil.ignore_patterns("embeddings")))
    moved = FolderStore(shutil.copytree(shapes, tmp_path / "moved"))
    assert pack(unfinished, moved, unfinished.config()).name == "shards"
    for number, file in enumerate((tmp_path / "moved").rglob("*.png")):
        write(file, encoded(noise(number)))
    with pytest.raises(UserError, match="other images"):
        pack(unfinished, moved, unfinished.config())


@pytest.mark.parametrize("record", [b"{}", b"[1]", b"a note", b'{"format_version": 1, "data": "mine"}'])
def test_a_folder_is_not_ours_for_the_name_of_a_file_in_it(model, trained, shapes, tmp_path, record):
    commands = {
        "run.json": lambda out: run_everything(shapes, out),
        "_manifest.json": lambda out: embed_collection(model, FolderSource(shapes), out),
        "_plan.json": lambda out: write_shards(folder_items(shapes, Labeller()), out, Packing()),
        "model.json": lambda out: export_run(Run(trained[0]), out),
    }
    for name, work in commands.items():
        file = write(tmp_path / name / name, record)
        with pytest.raises(UserError, match="not written by styleprint"):
            work(file.parent)
        assert list(file.parent.iterdir()) == [file] and file.read_bytes() == record


def test_a_second_command_leaves_a_running_job_alone_at_every_stage(trained, shapes, tmp_path, monkeypatch):
    out, refused = shutil.copytree(trained[0], tmp_path / "run"), []

    def after_a_second_command(work):
        def stage(*arguments):
            refused.append(refusal("styleprint", "--images", shapes, "--out", out))
            return work(*arguments)

        return stage

    for name in ("pack", "report"):
        monkeypatch.setattr(pipeline, name, after_a_second_command(getattr(pipeline, name)))
    run_everything(shapes, out)
    assert len(refused) == 2 and all("another job" in message for message in refused)
    assert not list(out.glob("report-*"))


def test_too_few_images_are_explained_and_leave_nothing_behind(shapes, tmp_path):
    few = shutil.copytree(shapes / "arc", tmp_path / "few", ignore=shutil.ignore_patterns("[35]_*", "*_19.png"))
    said = refusal("styleprint", "--images", few, cwd=tmp_path)
    assert "19 images" in said and "--model general" in said
    assert list(tmp_path.iterdir()) == [few]


@pytest.mark.parametrize(("gpus", "size"), [(0, "128"), (1, "224")])
def test_photos_get_the_photos_recipe_at_a_size_for_the_hardware(tmp_path, gpus, size):
    photo = encoded(noise(0, 8, 8).resize((300, 240)), "JPEG")
    for number in range(200):
        write(tmp_path / f"{number}.jpg", photo)
    recipe, overrides, _ = choose_recipe(FolderStore(tmp_path), sample_files(FolderStore(tmp_path), 200), gpus)
    assert (recipe, overrides[:2]) == ("photos", ["--image.size", size])


def test_the_three_commands_work_with_their_defaults(shapes, tmp_path):
    assert "demo data" in run("accelerate.commands.launch", ROOT / "train/cvae.py", *TINY, cwd=tmp_path).stderr
    run("export.onnx", cwd=tmp_path)
    assert "demo model" in run("infer.embed", "--images", shapes, cwd=tmp_path).stderr
    assert len(stored_styles(tmp_path / "embeddings")) == 240


def test_the_preview_has_a_block_for_each_group(shapes, tmp_path):
    run("train.preview", "--images", shapes, "--out", tmp_path / "sheet.png")
    assert Image.open(tmp_path / "sheet.png").width == (68 + 10) + 6 * (3 * 68 + 10)
