"""From a folder of images to a report: pack, train, export, embed and report. The same command resumes."""

from pathlib import Path

from styleprint.api.names import run_named_after
from styleprint.commands.program import IMAGES, add_examples_option, add_prune_option


def main() -> None:
    from styleprint.commands.recipe_parser import RecipeParser  # here, where run_command explains a missing extra

    parser = RecipeParser("", __doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--images", type=Path, metavar="SRC", help=f"{IMAGES}: 20 images or more, unlabelled")
    what.add_argument("--demo", action="store_true", help="use letters drawn from fonts; nothing is downloaded")
    parser.add_argument("--out", type=Path, metavar="RUN", help="(runs/demo, or runs/ and the name of SRC)")
    parser.add_argument("--minutes", help="the training budget (the recipe's own number of steps)")
    add_examples_option(parser)
    add_prune_option(parser)
    arguments, overrides = parser.parse_known_args()
    if arguments.minutes:
        overrides += ["--minutes", arguments.minutes]
    out = arguments.out or (run_named_after(arguments.images) if arguments.images else Path("runs/demo"))

    from styleprint.api.pipeline import run_everything

    run_everything(arguments.images, out, arguments.config, overrides, arguments.prune, arguments.examples)
