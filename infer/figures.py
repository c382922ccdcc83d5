"""Draw the paper's four kinds of figure from a model folder and some images."""

from pathlib import Path

from styleprint.analysis.gallery import FIGURES
from styleprint.base.console import say_next
from styleprint.commands.options import add_model_options
from styleprint.commands.program import Parser, add_label_arguments, add_overwrite_option, run_command
from styleprint.data.labels.labeller import Labeller
from styleprint.images.pictures import refuse_existing, write_picture
from styleprint.report.figures import draw_figures, embed_sample
from styleprint.runtime.model import Model


def main() -> None:
    parser = Parser("figures", __doc__)
    parser.add_argument("--images", type=Path, required=True, metavar="SRC")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    add_model_options(parser)
    add_label_arguments(parser)  # for a model that is conditioned on labels, unless folder names give them
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    for name in FIGURES:
        refuse_existing(arguments.out / f"{name}.png", arguments.overwrite)
    model = Model(arguments.model, arguments.device)
    sample = embed_sample(model, arguments.images, Labeller(arguments.labels, arguments.pattern))
    for name, picture in draw_figures(model, sample).items():
        write_picture(arguments.out / f"{name}.png", picture)
        print(arguments.out / f"{name}.png")
    say_next("embed --images", arguments.images, "--model", arguments.model)


if __name__ == "__main__":
    run_command(main)
