"""Write one offline HTML report on a collection's styles, and a table of its groups beside it."""

import argparse
import signal
from pathlib import Path

from styleprint.base.atomic import replacing_together, sole_writer
from styleprint.base.console import say, say_next
from styleprint.collection.stored import Collection
from styleprint.commands.options import add_collection_options
from styleprint.commands.program import Parser, add_label_arguments, add_overwrite_option, positive, run_command
from styleprint.data.labels.labeller import Labeller
from styleprint.images.pictures import refuse_existing


def label_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not LABEL=VALUE")
    return name, value


def print_files(collection: Collection, labeller: Labeller, arguments: argparse.Namespace) -> None:
    from styleprint.answers.sample import Current
    from styleprint.collection.labels import Labels
    from styleprint.report.assignments import list_files

    current, labels, count, broken = Current(collection), Labels(collection, labeller), 0, 0
    names = list_files(current, labels, arguments.clusters, arguments.group, arguments.where)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as head may stop early
    for name in names:
        if "\n" in name or "\r" in name:  # it would be read as two other names
            broken += 1
        else:
            print(name)
            count += 1
    current.say_left_out()
    say(f"Listed {count:,} of {len(current):,} images{f', without {broken:,} names with a line break' * bool(broken)}.")


def write_page(collection: Collection, labeller: Labeller, arguments: argparse.Namespace) -> None:
    from styleprint.report.page import table_file, write_report  # on first use, to keep --help quick
    from styleprint.report.survey import survey

    files = arguments.out, table_file(arguments.out)
    with sole_writer(files[1]):
        for file in files:
            refuse_existing(file, arguments.overwrite)
        found = survey(collection, collection.model(), labeller, arguments.clusters)
        with replacing_together(*files) as (page, table):
            write_report(found, page, table, files[1].name)
    print(found.verdict.as_text())
    print(f"Report: {arguments.out}\nClusters: {table_file(arguments.out)}")


def main() -> None:
    parser = Parser("report", __doc__)
    result = parser.add_mutually_exclusive_group()
    result.add_argument("--out", type=Path, default=Path("report.html"), help="(%(default)s)")
    result.add_argument("--list", action="store_true", help="write no page, and print the files, one on each line")
    parser.add_argument("--clusters", type=positive, metavar="K", help="the number of groups (as many as stand apart)")
    parser.add_argument("--group", type=positive, metavar="N", help="with --list: only the files of this group")
    parser.add_argument(
        "--where", type=label_value, action="append", default=[], metavar="LABEL=VALUE", help="with --list: only these"
    )
    add_collection_options(parser)
    add_label_arguments(parser)
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    if (arguments.group or arguments.where) and not arguments.list:
        parser.error("--group and --where go with --list")
    collection, labeller = (
        Collection(arguments.embeddings, arguments.model),
        Labeller(arguments.labels, arguments.pattern),
    )
    (print_files if arguments.list else write_page)(collection, labeller, arguments)
    say_next("search --embeddings", arguments.embeddings, "--query", "IMAGE")


if __name__ == "__main__":
    run_command(main)
