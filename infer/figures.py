"""Draw the paper's four kinds of figure from a model folder and some images."""

from pathlib import Path

import numpy as np

from infer.gallery import FIGURES, Embedded, gallery
from infer.model import Model
from infer.options import add_model_options
from infer.pictures import add_overwrite_option, refuse_existing, write_picture
from infer.sampling import read_sample
from shards.console import Parser, run_command, say_next
from shards.errors import UserError
from shards.image import Pixels
from shards.labels import Labeller, add_label_arguments

SAMPLE_PIXELS = 2**24  # 16,384 images at 32 px, 334 at 224 px


def embed_sample(model: Model, folder: Path, labeller: Labeller) -> Embedded:
    files, images = read_sample(folder, model.spec, max(SAMPLE_PIXELS // model.spec.size**2, 256))
    if len(images) < 2:
        raise UserError(f"the figures need at least 2 readable images, and {folder} has {len(images)}")
    if not model.condition_label:
        return Embedded(images, model.styles(images), model.contents(images))
    labels = [labeller(file.path) for file in files]
    values = [row.get(model.condition_label["label"], row.get("folder")) for row in labels]
    return Embedded(images, model.styles(images), model.label_contents(values))


def draw_figures(model: Model, sample: Embedded) -> dict[str, Pixels]:
    originals, views = model.examples()
    labels = model.condition_label
    contents = model.one_hot(np.array(labels["examples"])) if labels else model.contents(views)
    return gallery(model.decode, sample, originals, Embedded(views, model.styles(views), contents))


def main() -> None:
    parser = Parser("infer.figures", __doc__)
    parser.add_argument("--images", type=Path, required=True, metavar="DIR")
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
    say_next("python -m infer.embed --images", arguments.images, "--model", arguments.model)


if __name__ == "__main__":
    run_command(main)
