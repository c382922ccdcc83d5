import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from styleprint.analysis.labelled.evaluation import evaluate
from styleprint.analysis.labelled.pixels import pixel_vectors
from styleprint.analysis.labelled.probes import content_probes
from styleprint.analysis.labelled.scores import Truth, chance_scores, knn_accuracy, neighbour_scores
from styleprint.analysis.labelled.truth import find_truth
from styleprint.analysis.words.strokes import measure_strokes
from styleprint.data.catalogue import open_shards
from styleprint.data.loading import load_images
from styleprint.images.spec import ImageSpec
from tests.support import refusal, run


@given(st.integers(40, 400), st.integers(2, 9), st.integers(0, 1000))
def test_the_neighbour_scores_equal_a_brute_force_count(count, classes, seed):
    draws = np.random.default_rng(seed)
    vectors, content, style = draws.normal(size=(count, 3)), np.arange(count) % classes, draws.integers(0, 4, count)
    distances = cdist(vectors, vectors) + np.diag(np.full(count, np.inf))
    others = np.where(content == content[:, None], np.inf, distances)
    scores = neighbour_scores(vectors.astype(np.float32), Truth(content, {"s": style}))
    assert scores["content_match"] == pytest.approx(
        (content[distances.argsort()[:, :10]] == content[:, None]).mean(), abs=1e-3
    )
    assert scores["style_match/s"] == pytest.approx(
        (style[others.argsort()[:, :10]] == style[:, None]).mean(), abs=1e-3
    )


def test_random_vectors_score_at_chance_and_labelled_ones_do_not():
    draws = np.random.default_rng(0)
    content, style = draws.choice(4, 3000, p=[0.1, 0.2, 0.3, 0.4]), draws.integers(0, 5, 3000)
    truth, noise = Truth(content, {"s": style}), draws.normal(size=(3000, 4)).astype(np.float32)
    for name, value in neighbour_scores(noise, truth).items():
        assert value == pytest.approx(chance_scores(truth)[name], abs=0.02)
    telling = np.eye(4, dtype=np.float32)[content] + 0.1 * noise
    assert max(content_probes(noise, content).values()) < 0.45 and min(content_probes(telling, content).values()) > 0.99
    assert knn_accuracy(telling[:2000], content[:2000], telling[2000:], content[2000:]) > 0.99


def test_strokes_are_measured_alike_on_either_ground():
    y, x = np.mgrid[:32, :32]
    bars = [
        (np.abs(x - 16 - slant * (y - 16)) < half) & (np.abs(y - 16) < 12) for slant, half in ((0, 2), (0, 4), (0.5, 2))
    ]
    images = np.uint8(bars)[..., None] * 255
    (thin, upright, narrow), (thick, _, wide), (_, slanted, _) = measure_strokes(images)[:, :3]
    assert thick > 1.5 * thin and wide > 1.5 * narrow
    assert (upright, slanted) == pytest.approx((0, 0.5), abs=0.03)
    assert np.allclose(measure_strokes(255 - images), measure_strokes(images), atol=1e-3)


def test_evaluate_gives_each_score_beside_pixels_and_chance(model_folder, shape_shards):
    scores = json.loads(run("infer.evaluate", "--model", model_folder, "--shards", shape_shards, "--json").stdout)
    for name in ("content_match", "style_match", "style_match/weight", "swap_keeps", "linear_probe", "mlp_probe"):
        assert all(0 <= column[name] <= 1 for column in (scores, scores["pixels"], scores["chance"]))
    assert scores["chance"]["content_match"] == pytest.approx(0.25, abs=0.03)  # four shapes
    assert scores["content_match"] < scores["pixels"]["content_match"] - 0.1
    assert min(scores["swap_keeps"], scores["pixels"]["swap_keeps"]) > 0.85
    for probe in ("linear_probe", "mlp_probe"):
        assert scores[probe] < 0.5 < scores["pixels"][probe]
    assert scores["style_match"] > scores["pixels"]["style_match"]
    assert scores["style_match"] > scores["chance"]["style_match"] + 0.2
    assert "shape, weight" in refusal(
        "infer.evaluate", "--model", model_folder, "--shards", shape_shards, "--style-label", "x"
    )


def test_swap_keeps_judges_the_decoded_pictures(model, shape_shards, monkeypatch):
    decode = model.decode
    monkeypatch.setattr(model, "decode", lambda styles, contents: decode(styles, contents[::-1]))
    swaps = evaluate(model, str(shape_shards)).scores["swap_keeps"]
    assert swaps["model"] < 0.5 and swaps["pixels"] > 0.85


def test_raw_pixels_score_their_known_figures_on_the_real_glyphs(unpacked, tmp_path):
    run(
        "shards.pack",
        "--images",
        unpacked("glyphs") / "test",
        "--pattern",
        "{character}/{face}.png",
        "--held-out",
        0,
        "--out",
        tmp_path,
    )
    images, labels, _ = load_images(open_shards(str(tmp_path)).shards, ImageSpec(), 20_000)
    scores = neighbour_scores(pixel_vectors(images), find_truth(images, labels, "character")[1])
    assert (round(scores["content_match"], 2), round(scores["style_match/face"], 3)) == (0.76, 0.158)
