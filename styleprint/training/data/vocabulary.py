"""The values of one label, for the variant that is conditioned on labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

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

    def codes(self, labels: Sequence[dict[str, str]]) -> Tensor:
        """-1 for a value that training never saw."""
        return torch.tensor([self.code_of.get(row.get(self.label), -1) for row in labels])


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
