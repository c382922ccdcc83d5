"""Find the images of a collection that are nearest to some images, in style or in content."""

import json
from pathlib import Path

from styleprint.answers.search import search
from styleprint.base.console import printable, say_next
from styleprint.base.errors import UserError
from styleprint.collection.stored import Collection
from styleprint.commands.options import add_collection_options
from styleprint.commands.program import Parser, add_overwrite_option, positive, run_command
from styleprint.images.pictures import refuse_existing, write_picture
from styleprint.report.sheet import MAX_SHEET, contact_sheet


def main() -> None:
    parser = Parser("search", __doc__)
    parser.add_argument(
        "--query",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="IMAGE",
        help="files, or paths in the embeddings; several find what they have in common",
    )
    parser.add_argument(
        "--unlike", type=Path, nargs="+", action="extend", default=[], metavar="IMAGE", help="images to keep away from"
    )
    parser.add_argument("--k", type=positive, default=10, help="how many hits (%(default)s)")
    parser.add_argument("--by", choices=("style", "content"), default="style")
    parser.add_argument("--other-content", action="store_true", help="leave out the fifth that is nearest in content")
    parser.add_argument("--json", action="store_true", help="print a list of path and distance")
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="also draw a contact sheet")
    add_collection_options(parser)
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    if arguments.sheet:
        refuse_existing(arguments.sheet, arguments.overwrite)
        if arguments.k > MAX_SHEET:
            raise UserError(f"a contact sheet holds at most {MAX_SHEET} hits")
    collection = Collection(arguments.embeddings, arguments.model)
    hits = search(collection, arguments.query, arguments.k, arguments.by, arguments.other_content, arguments.unlike)
    if arguments.json:
        print(json.dumps([{"path": hit.path, "distance": hit.distance} for hit in hits]))
    else:
        for distance, path in hits:
            print(f"{distance:.4f}\t{printable(path)}")
    if arguments.sheet:
        write_picture(arguments.sheet, contact_sheet(collection, arguments.query, hits))
    say_next("report --embeddings", arguments.embeddings, "--out", "report.html")


if __name__ == "__main__":
    run_command(main)
