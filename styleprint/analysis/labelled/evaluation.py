"""Every labelled score of a model on a held-out split, beside chance and beside raw pixels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from styleprint.analysis.labelled.pixels import pixel_vectors
from styleprint.analysis.labelled.probes import content_probes, train_judge
from styleprint.analysis.labelled.scores import Truth, chance_scores, knn_accuracy, neighbour_scores
from styleprint.analysis.labelled.truth import find_truth, label_names
from styleprint.base.arrays import Indices, Vectors, sample_rows
from styleprint.base.errors import UserError
from styleprint.data.catalogue import open_shards, total, with_counts
from styleprint.data.labels.vocabulary import label_codes
from styleprint.data.loading import Loaded, load_images
from styleprint.runtime.model import Model

MAX_IMAGES = 50_000
MAX_BYTES = 2**30  # of decoded images
PIXEL_PAIRS = 170_000_000  # distances between long vectors; above 13,000 images, a sample are the queries
JUDGE_IMAGES = 30_000
SAMPLED_PIXELS = 2**24  # for swaps and the content's kNN, which run the heavier graphs
FEWEST = 12


@dataclass(frozen=True)
class Evaluation:
    """`scores` maps a name to its value for "model", "pixels" and "chance", where each has one."""

    scores: dict[str, dict[str, float]]
    about: dict[str, Any]


def labelled(loaded: Loaded, rows: Indices) -> Loaded:
    if len(rows) == len(loaded.labels):
        return loaded
    return Loaded(loaded.images[rows], [loaded.labels[row] for row in rows], [])


def contents_of(model: Model, loaded: Loaded) -> Vectors:
    return model.one_hot(model.vocabulary.codes(loaded.labels)) if model.vocabulary else model.contents(loaded.images)


def decoder_scores(
    model: Model, known: Loaded, asked: Loaded, styles: Vectors, label: str
) -> dict[str, dict[str, float]]:
    """swap_keeps and the content's kNN accuracy. Both learn from the training split."""
    codes = label_codes([*known.labels, *asked.labels], label)
    known_codes, codes = codes[: len(known.labels)], codes[len(known.labels) :]
    limit = max(SAMPLED_PIXELS // model.spec.size**2, 512)
    rows, bank = sample_rows(len(codes), min(limit, 5000)), sample_rows(len(known_codes), limit)
    sample, codes = labelled(asked, rows), codes[rows]
    contents, real = contents_of(model, sample), pixel_vectors(sample.images)
    other = (rows + np.random.default_rng(0).integers(1, len(styles), len(rows))) % len(styles)
    known_pixels = pixel_vectors(known.images)
    judge = train_judge(known_pixels, known_codes)
    swapped = pixel_vectors(model.decode(styles[other], contents))
    scores = {"swap_keeps": {"model": judge.score(swapped, codes), "pixels": judge.score(real, codes)}}
    if not model.vocabulary:
        scores["content_knn"] = {
            "model": knn_accuracy(model.contents(known.images[bank]), known_codes[bank], contents, codes),
            "pixels": knn_accuracy(known_pixels[bank], known_codes[bank], real, codes),
        }
    return scores


def vector_scores(vectors: Vectors, truth: Truth, queries: int) -> dict[str, float]:
    return neighbour_scores(vectors, truth, queries) | content_probes(vectors, truth.content)


def evaluate(
    model: Model,
    shards: str,
    content_label: str | None = None,
    style_labels: tuple[str, ...] = (),
    split: str | None = None,
) -> Evaluation:
    catalogue = open_shards(shards)
    split, held_out = catalogue.split(*([split] if split else ["test", "val", "train"]))
    room = MAX_BYTES // math.prod(model.spec.shape)
    held_out = with_counts(held_out)
    asked = load_images(held_out, model.spec, min(MAX_IMAGES, room))
    label = content_label or next(iter(catalogue.labels or label_names(asked.labels)), None)
    if label is None:
        raise UserError(
            f"{shards} has no labels. Pack with --pattern or --labels; styleprint report judges without any."
        )
    rows, truth = find_truth(asked.images, asked.labels, label, style_labels)
    asked = labelled(asked, rows)
    if len(rows) < FEWEST:
        raise UserError(f"scoring needs at least {FEWEST} labelled images, and the {split} split has {len(rows)}")
    styles = model.styles(asked.images)
    of_pixels, by_chance = (
        vector_scores(pixel_vectors(asked.images), truth, PIXEL_PAIRS // len(rows)),
        chance_scores(truth),
    )
    of_model = vector_scores(styles, truth, MAX_IMAGES)
    scores = {name: {"model": value, "pixels": of_pixels[name]} for name, value in of_model.items()}
    if split != "train" and "train" in catalogue.splits:
        known = load_images(with_counts(catalogue.splits["train"]), model.spec, min(JUDGE_IMAGES, room // 2))
        known = labelled(known, np.flatnonzero(label_codes(known.labels, label) >= 0))
        scores |= decoder_scores(model, known, asked, styles, label) if len(known.labels) >= FEWEST else {}
    commonest = float(np.bincount(truth.content).max() / len(rows))
    for name, values in scores.items():
        values["chance"] = by_chance.get(name, commonest)
    return Evaluation(scores, {"split": split, "images": len(rows), "of": total(held_out), "content_label": label})
