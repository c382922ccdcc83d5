"""Draw what each augmentation group does to your images, before you train."""

from pathlib import Path

from styleprint.base.console import say_next
from styleprint.commands.program import add_overwrite_option, run_command
from styleprint.commands.recipe_parser import RecipeParser
from styleprint.images.pictures import refuse_existing, write_picture
from styleprint.training.runs.recipes import load_config


def main() -> None:
    parser = RecipeParser("preview", __doc__)
    parser.add_argument("--images", type=Path, required=True, metavar="SRC")
    parser.add_argument("--out", type=Path, required=True, metavar="PNG")
    add_overwrite_option(parser)
    arguments, overrides = parser.parse_known_args()
    config = load_config(arguments.config or "demo", overrides)
    refuse_existing(arguments.out, arguments.overwrite)

    from styleprint.training.preview import (
        preview_sheet,  # imports torch, so only once the arguments are known to be good
    )

    write_picture(arguments.out, preview_sheet(arguments.images, config))
    print(arguments.out)
    say_next("--images", arguments.images, "--config", arguments.config or "demo", *overrides)


if __name__ == "__main__":
    run_command(main)
