"""Write one offline HTML report on a collection's styles, and a table of its clusters beside it."""

from pathlib import Path

from styleprint.base.atomic import replacing_together, sole_writer
from styleprint.base.console import say_next
from styleprint.collection.stored import Collection
from styleprint.commands.options import add_collection_options
from styleprint.commands.program import Parser, add_label_arguments, add_overwrite_option, positive, run_command
from styleprint.data.labels.labeller import Labeller
from styleprint.images.pictures import refuse_existing


def main() -> None:
    parser = Parser("report", __doc__)
    parser.add_argument("--out", type=Path, default=Path("report.html"), help="(%(default)s)")
    parser.add_argument("--clusters", type=positive, metavar="K", help="(the largest number that is stable)")
    add_collection_options(parser)
    add_label_arguments(parser)
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    collection = Collection(arguments.embeddings, arguments.model)

    from styleprint.report.page import table_file, write_report  # scikit-learn takes a second to import
    from styleprint.report.survey import survey

    files = arguments.out, table_file(arguments.out)
    with sole_writer(files[1]):
        for file in files:
            refuse_existing(file, arguments.overwrite)
        found = survey(
            collection, collection.model(), Labeller(arguments.labels, arguments.pattern), arguments.clusters
        )
        with replacing_together(*files) as (page, table):
            write_report(found, page, table, files[1].name)
    print(found.verdict.as_text())
    print(f"Report: {arguments.out}\nClusters: {table_file(arguments.out)}")
    say_next("search --embeddings", arguments.embeddings, "--query", "IMAGE")


if __name__ == "__main__":
    run_command(main)
