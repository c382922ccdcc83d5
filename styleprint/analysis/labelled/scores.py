"""The labelled neighbour scores, as plain functions on arrays. Labels are codes from 0; -1 is no label."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from styleprint.base.arrays import Indices, Vectors, sample_rows, unit
from styleprint.base.neighbours import nearest, nearest_of_other_groups, nearest_others


@dataclass(frozen=True)
class Truth:
    """What is known about images that all have a content label."""

    content: Indices
    styles: Mapping[str, Indices]
    strokes: Vectors | None = None


def same_share(labels: Indices, rows: Indices, neighbours: Indices) -> float:
    known = labels[rows] >= 0
    return float((labels[neighbours[known]] == labels[rows[known], None]).mean())


def standardised_within(values: Vectors, groups: Indices) -> Vectors:
    result = np.empty_like(values)
    for group in np.unique(groups):
        own = values[groups == group]
        result[groups == group] = (own - own.mean(axis=0)) / (own.std(axis=0) + 1e-6)
    return result.clip(-4, 4)


def explained_variance(values: Vectors, rows: Indices, neighbours: Indices) -> float:
    """R² of the neighbours' mean, averaged over the columns of `values`."""
    error = np.square(values[neighbours].mean(axis=1) - values[rows]).mean(axis=0)
    return float((1 - error / (values[rows].var(axis=0) + 1e-12)).mean())


def neighbour_scores(vectors: Vectors, truth: Truth, queries: int = 50_000) -> dict[str, float]:
    """content_match, style_match/<label> and style_r2, over at most `queries` of the images."""
    rows = sample_rows(len(vectors), queries)
    scores = {"content_match": same_share(truth.content, rows, nearest_others(vectors, rows=rows))}
    if len(np.unique(truth.content)) > 1 and (truth.styles or truth.strokes is not None):
        others = nearest_of_other_groups(vectors, truth.content, rows)
        scores |= {f"style_match/{name}": same_share(labels, rows, others) for name, labels in truth.styles.items()}
        if truth.strokes is not None:
            scores["style_r2"] = explained_variance(standardised_within(truth.strokes, truth.content), rows, others)
    return scores


def group_sizes(labels: Indices) -> Indices:
    """For each image, how many share its label."""
    _, group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return sizes[group]


def chance_scores(truth: Truth) -> dict[str, float]:
    """What random neighbours would score."""
    count, same_content = len(truth.content), group_sizes(truth.content)
    scores = {"content_match": float((same_content - 1).mean() / (count - 1)), "style_r2": 0.0}
    for name, labels in truth.styles.items():
        same_style_elsewhere = group_sizes(labels) - group_sizes(labels * count + truth.content)
        share = same_style_elsewhere / np.maximum(count - same_content, 1)
        scores[f"style_match/{name}"] = float(share[labels >= 0].mean())
    return scores


def knn_accuracy(known: Vectors, known_labels: Indices, queries: Vectors, labels: Indices, k: int = 20) -> float:
    """Top-1 of a vote among the k most cosine-similar, each weighted by exp(similarity / 0.1)."""
    known, queries = unit(known), unit(queries)
    found = nearest(queries, known, k)
    similarity = np.stack([(queries * known[column]).sum(axis=1) for column in found.T], axis=1)
    votes = known_labels[found]
    support = ((votes[:, :, None] == votes[:, None]) * np.exp(similarity / 0.1)[:, None]).sum(axis=2)
    return float((votes[np.arange(len(votes)), support.argmax(axis=1)] == labels).mean())
