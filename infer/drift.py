"""Tell whether new images look like a collection: how surely, what changed, and in which files."""

import json
import sys
from pathlib import Path

from styleprint.answers.drift import drift, embedded
from styleprint.answers.sample import Current
from styleprint.base.console import printable, say, say_next
from styleprint.collection.sources import open_images
from styleprint.collection.stored import Collection
from styleprint.commands.file_list import add_list_options, print_some, refuse_taken, scored, write_list
from styleprint.commands.options import add_collection_options, add_device_option
from styleprint.commands.program import IMAGES, Parser, run_command

DRIFTED = 3  # an error's exit status is 1


def main() -> None:
    parser = Parser("drift", __doc__)
    parser.add_argument("--images", type=Path, required=True, metavar="NEW", help=IMAGES)
    add_collection_options(parser)
    add_device_option(parser)
    parser.add_argument("--fail-on-drift", action="store_true", help=f"exit with status {DRIFTED} if they have drifted")
    add_list_options(parser, "print drifted, p_value and paths")
    arguments = parser.parse_args()
    refuse_taken(arguments)
    old, source = Current(Collection(arguments.embeddings, arguments.model)), open_images(arguments.images)
    with embedded(old.collection.model(device=arguments.device), source) as new:
        found = drift(old, Current(new))
    old.say_left_out()
    if found.unreadable:
        first = found.unreadable[0]
        say(f"Among the new files that cannot be read is {printable(first['path'])}: {first['reason']}")
    if arguments.json:
        names = ("drifted", "p_value", "description", "images", "unreadable")
        print(json.dumps({name: getattr(found, name) for name in names} | {"paths": found.files["path"].to_pylist()}))
    else:
        print(found.sentence())
        print_some(found.files, 10)
    write_list(arguments, ["path", "score"], scored(found.files))
    say_next("embed --images", arguments.images, "--model", old.collection.model_folder, "--out", "new-embeddings")
    if found.drifted and arguments.fail_on_drift:
        sys.exit(DRIFTED)


if __name__ == "__main__":
    run_command(main)
