"""Find the looks that go with a label, which a classifier could take as shortcuts, and the off-style images."""

import json
from collections.abc import Iterator
from typing import Any

from styleprint.answers.audit import LISTED, MEANINGS, Audit, audit
from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import Current
from styleprint.base.console import printable, say, say_next
from styleprint.collection.labels import Labels
from styleprint.collection.stored import Collection
from styleprint.commands.file_list import add_list_options, print_some, refuse_taken, scored, write_list
from styleprint.commands.options import add_collection_options
from styleprint.commands.program import Parser, add_label_arguments, positive, run_command
from styleprint.data.labels.labeller import Labeller

PRINTED = 5


def print_audit(found: Audit, outliers: Any) -> None:
    for number, finding in enumerate(found.findings[:PRINTED], 1):
        print(f"{number}. {printable(finding.sentence())}")
        print(f"   Strength {finding.strength:.2f}, p = {finding.p_value:.1g}. {MEANINGS[finding.kind]}")
        print_some(finding.files, 3, "   ")
    if more := len(found.findings[PRINTED:]) + found.unlisted:
        print(f"There are {more:,} weaker findings: --json and --out give as many as --findings allows.")
    if not found.findings:
        print(found.why_none)
    print("The most off-style images, in deviations from the usual:")
    print_some(outliers, PRINTED if found.findings else 4 * PRINTED)


def listed(found: Audit, outliers: Any) -> Iterator[tuple[object, ...]]:
    for number, finding in enumerate(found.findings, 1):
        about = (number, finding.label, finding.value, finding.description)
        yield from ((path, *about, score) for path, score in scored(finding.files))
    yield from ((path, "off-style", "", "", "", score) for path, score in scored(outliers))


def main() -> None:
    parser = Parser("audit", __doc__)
    add_collection_options(parser)
    add_label_arguments(parser)
    parser.add_argument("--findings", type=positive, default=LISTED, metavar="N", help="at most (%(default)s)")
    parser.add_argument("--outliers", type=positive, metavar="N", help="(100, or a tenth of a small collection)")
    add_list_options(parser, "print findings and outliers")
    arguments = parser.parse_args()
    refuse_taken(arguments)
    current = Current(Collection(arguments.embeddings, arguments.model))
    found = audit(
        current, Labels(current.collection, Labeller(arguments.labels, arguments.pattern)), arguments.findings
    )
    outliers = find_outliers(current, arguments.outliers)
    current.say_left_out()
    if arguments.json:
        findings = [one.summary() | {"paths": one.files["path"].to_pylist()} for one in found.findings]
        print(json.dumps({"findings": findings, "outliers": outliers.to_pylist()}))
        if not found.findings:
            say(found.why_none)
    else:
        print_audit(found, outliers)
    write_list(arguments, ["path", "finding", "label", "value", "look", "score"], listed(found, outliers))
    labels = [
        word for name in ("labels", "pattern") if (given := vars(arguments)[name]) for word in (f"--{name}", given)
    ]
    say_next("report --embeddings", arguments.embeddings, *labels, "--out", "report.html")


if __name__ == "__main__":
    run_command(main)
