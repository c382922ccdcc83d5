"""The values of one label, and their codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from styleprint.base.arrays import Indices
from styleprint.base.errors import UserError
from styleprint.data.shard import Shard, read_shards

MAX_VALUES = 25_000


@dataclass(frozen=True)
class Vocabulary:
    label: str
    values: list[str]

    @cached_property
    def code_of(self) -> dict[str | None, int]:
        return {value: code for code, value in enumerate(self.values)}

    def codes(self, labels: Sequence[dict[str, str]]) -> Indices:
        """-1 for an image that has no value, or one that is not among ours."""
        return np.array([self.code_of.get(row.get(self.label), -1) for row in labels], np.int64)


def label_codes(labels: Sequence[dict[str, str]], name: str) -> Indices:
    """Codes for the values that these images have."""
    return Vocabulary(name, sorted({row[name] for row in labels if name in row})).codes(labels)


def scan_vocabulary(shards: list[Shard], label: str) -> Vocabulary:
    values = set()
    for sample in read_shards(shards):
        if label not in sample.labels:
            has = ", ".join(sample.labels) or "none"
            raise UserError(f"--content.source labels needs the label {label} on each image; {sample.path} has {has}")
        values.add(sample.labels[label])
        if len(values) > MAX_VALUES:
            raise UserError(f"the label {label} has more than the limit of {MAX_VALUES:,} values")
    return Vocabulary(label, sorted(values))
