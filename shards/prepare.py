"""Pack one of the known data sets into shards."""

from pathlib import Path

from styleprint.base.console import say_next
from styleprint.commands.program import Parser, add_label_arguments, run_command
from styleprint.data.datasets.source import Origin
from styleprint.data.known import DATASETS, prepare


def main() -> None:
    parser = Parser("prepare", __doc__)
    parser.add_argument("name", choices=DATASETS)
    parser.add_argument("--source", type=Path, help="your copy; mnist, emnist and imagenette download without it")
    parser.add_argument("--out", type=Path, required=True, metavar="SHARDS")
    add_label_arguments(parser)
    arguments = parser.parse_args()
    prepare(arguments.name, arguments.out, Origin(arguments.source, arguments.labels, arguments.pattern))
    recipe = DATASETS[arguments.name][1]
    run = f"runs/{arguments.name}"
    say_next("train --config", recipe, "--shards", arguments.out, "--run", run)


if __name__ == "__main__":
    run_command(main)
