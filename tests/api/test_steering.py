import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import styleprint
from styleprint.base.errors import UserError
from styleprint.data.examples import examples_in
from styleprint.data.stores.opening import open_store
from styleprint.images.spec import ImageSpec
from styleprint.method.style.steering import fit_steering, layout_of, same_share
from styleprint.training.export.folder import export_run
from styleprint.training.runs.run import Run
from styleprint.training.stages.steering import steer
from tests.support import refusal, run, stored_styles


def table_of(shapes, file, count):
    """It asks for the shape, which the model was trained to leave out."""
    rows = (
        f"{path.relative_to(shapes)},{path.parent.name}" for path in sorted(shapes.glob(f"*/?_0[0-{count - 1}].png"))
    )
    file.write_text("\n".join(["path,style", *rows]))
    return file


def shape_match(embeddings):
    styles = {path: style for path, style in stored_styles(embeddings).items() if "_1" in path}
    codes = np.unique([path.partition("/")[0] for path in styles], return_inverse=True)[1]
    return same_share(torch.from_numpy(np.stack(list(styles.values()))), torch.from_numpy(codes))


def identity(model):
    return json.loads((model / "model.json").read_text())["identity"]


def test_a_finished_run_follows_examples_and_keeps_what_it_had(trained, shapes, tmp_path):
    out, query = shutil.copytree(trained[0], tmp_path / "run"), shapes / "arc/3_15.png"
    before, name = styleprint.StyleModel.load(out / "model"), identity(out / "model")
    outside, own = before.index(shapes / "arc", tmp_path / "outside").folder, before.index(shapes)
    hits = own.search(query)
    weights, table = (out / "cvae/weights.safetensors").read_bytes(), table_of(shapes, tmp_path / "examples.csv", 4)

    result = run("styleprint", "--images", shapes, "--out", out, "--examples", table)
    assert "Steered by 48 examples of 4 styles. Cross-validated" in result.stderr
    assert shape_match(out / "embeddings") > 0.9 > 0.6 > shape_match(out / "earlier" / name / "embeddings")
    steered, first = styleprint.StyleModel.load(out / "model"), identity(out / "model")
    assert steered.style_dim == before.style_dim + 4 and (out / "cvae/weights.safetensors").read_bytes() == weights
    assert np.abs(np.int16(steered.transfer(query, query)) - before.transfer(query, query)).max() <= 1
    assert own.search(query) == hits != steered.index(shapes).search(query)
    assert len(styleprint.Collection.load(outside).search(shapes / "line/1_00.png")) == 10

    run("train.cvae", "--run", out, "--examples", table_of(shapes, tmp_path / "fewer.csv", 2))
    export_run(Run(out), out / "model")
    assert identity(out / "model") not in (name, first) and not (out / "embeddings").exists()
    for examples, wanted in ((table, first), (Path("none"), name)):
        steer(Run(out), examples_in(open_store(shapes), examples, Run(out).config().image))
        export_run(Run(out), out / "model")
        assert identity(out / "model") == wanted and not (out / "earlier" / wanted / "model").exists()
        manifest = json.loads((out / "embeddings/_manifest.json").read_text())
        assert manifest["model"] == wanted
    manifest = json.loads((aside := out / "earlier" / first / "embeddings").joinpath("_manifest.json").read_text())
    assert (aside / manifest["relative_root"]).resolve() == shapes


def cues_with(signal, codes, seed):
    draws = torch.Generator().manual_seed(seed)
    parts, style = torch.randn(len(codes), 4, 20, generator=draws), torch.randn(len(codes), 8, generator=draws)
    parts[:, :, :6] += signal * torch.eye(6)[codes][:, None] * torch.tensor([1, -1, 1, -1])[:, None]
    style[:, :6] += 2 * torch.eye(6)[codes]
    return {"style": style, "uniform": parts.mean(dim=1), "whole": parts.mean(dim=1), "layout": layout_of(parts)}


@pytest.mark.parametrize("signal", [0, 5])
def test_layout_is_read_only_if_it_tells_the_styles_apart_and_the_figure_is_not_flattered(signal):
    codes, later = torch.arange(60) % 6, torch.arange(600) % 6
    steering, figures = fit_steering(cues_with(signal, codes, 0), codes)
    unseen = cues_with(signal, later, 1)
    before, after = same_share(unseen["style"], later), same_share(steering(unseen), later)
    assert ("layout" in steering.cues) == bool(signal) and after > (0.95 if signal else before - 0.02)
    assert figures.unsteered < before and figures.steered < after + 0.02 and figures.chance == pytest.approx(9 / 59)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("path,hand,pen\narc/1_00.png,a,b", "one named style"),
        ("path,hand\narc/1_00.png,a\narc/1_01.png,a\narc/1_02.png,b", "two styles or more"),
        ("path,hand\n" + "".join(f"{n}.png,{n % 2}\n" for n in range(4)), "no row of"),
        ("path,hand\narc/1_00.png,a\narc/1_01.png,a\narc/1_02.png,b\narc/gone.png,b", "among the images"),
        ("path,hand\n" + "".join(f"1_0{n}.png,{n % 2}\n" for n in range(4)), "give whole paths"),
        ("path,hand\n" + "".join(f"{n}.png,{n % 2}\n" for n in range(5001)), "past the limit"),
    ],
    ids=range(6),
)
def test_a_table_that_cannot_steer_says_why(shapes, tmp_path, text, words):
    (table := tmp_path / "examples.csv").write_text(text)
    with pytest.raises(UserError, match=words):
        examples_in(open_store(shapes), table, ImageSpec())


def test_a_bad_table_is_refused_before_anything_is_written(shapes, tmp_path):
    (table := tmp_path / "examples.csv").write_text("path,style\narc/1_00.png,a")
    assert "two styles" in refusal("styleprint", "--images", shapes, "--out", tmp_path / "run", "--examples", table)
    assert not (tmp_path / "run").exists()


def test_examples_are_found_as_a_spreadsheet_names_them_and_a_lone_one_is_left_out(shapes, shape_shards, tmp_path):
    rows = [f"{shapes}/arc/{weight}_0{n}.png;x;{weight} px" for weight in (1, 3) for n in range(2)]
    rows += [f"{shapes}/arc/5_00.png;x;5 px", f"{shapes}/arc/5_01.png;x;"]
    (table := tmp_path / "examples.csv").write_text("\r\n".join(["File;Note;Style", *rows]), "utf-16")
    stored, packed = (examples_in(images, table, ImageSpec()) for images in (open_store(shapes), str(shape_shards)))
    assert stored.styles == packed.styles == ["1 px"] * 2 + ["3 px"] * 2
    assert np.array_equal(stored.images, packed.images)


def test_examples_that_tell_nothing_weigh_little():
    cues = cues_with(0, torch.arange(200) % 6, 0)
    steering = fit_steering(cues, torch.arange(200) // 100)[0]
    assert steering(cues)[:, 8:].norm(dim=1).max() < 0.31 * cues["style"].var(dim=0).sum().sqrt()
