"""From a folder of images to a report: pack, train, export, embed and report. The same command resumes."""

from pathlib import Path

from styleprint.base.console import run_command


def main() -> None:
    from styleprint.training.recipes import RecipeParser  # needs the train extra, whose absence run_command explains

    parser = RecipeParser("styleprint", __doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--images", type=Path, metavar="DIR", help="200 images or more; no labels are needed")
    what.add_argument("--demo", action="store_true", help="use letters drawn from fonts; nothing is downloaded")
    parser.add_argument("--out", type=Path, metavar="RUN", help="(runs/demo, or runs/ and the folder's name)")
    parser.add_argument("--minutes", help="the training budget (the recipe's own number of steps)")
    arguments, overrides = parser.parse_known_args()
    if arguments.minutes:
        overrides += ["--minutes", arguments.minutes]
    out = arguments.out or Path("runs") / (arguments.images.resolve().name if arguments.images else "demo")

    from styleprint.api.pipeline import run_everything

    run_everything(arguments.images, out, arguments.config, overrides)


if __name__ == "__main__":
    run_command(main)
