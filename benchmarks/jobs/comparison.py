"""Speeds side by side. Each is kept once it is measured, so an interrupted table resumes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from benchmarks.inputs.workspace import Workspace, print_table

type Measure = Callable[[Workspace], float]


class Row(NamedTuple):
    ours: Measure
    peers: dict[str, Measure]
    in_seconds: bool = False  # otherwise in images per second


def lines(space: Workspace, name: str, row: Row, machine: str) -> Iterator[list[str]]:
    def measured(side: str, measure: Measure) -> float:
        return float(space.kept(f"speed-{machine}-{name}-{side}", partial(measure, space)))

    def shown(value: float) -> str:
        return f"{value:.1f} s" if row.in_seconds else f"{value:,.0f}"

    ours = measured("ours", row.ours)
    for peer, measure in row.peers.items():
        theirs = measured(peer, measure)
        yield [name, shown(ours), peer, shown(theirs), f"{theirs / ours if row.in_seconds else ours / theirs:.1f}x"]


def compare(description: str | None, rows: dict[str, Row], machine: str) -> None:
    space = Workspace(description, *rows)
    header = ["work", "ours", "peer", "its figure", "ratio"]
    print_table(header, (line for name in space.names for line in lines(space, name, rows[name], machine)))
