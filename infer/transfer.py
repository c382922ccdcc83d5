"""Draw each content image in the style of each style image."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from infer import layouts
from infer.arrays import Vectors
from infer.model import Model
from infer.options import add_model_options
from infer.pictures import add_overwrite_option, read_pictures, refuse_existing, write_picture
from shards.console import Parser, run_command, say, say_next
from shards.errors import UserError
from shards.image import Pixels

MAX_GRID_PIXELS = 2**28


def read_contents(model: Model, contents: Sequence[str]) -> tuple[Pixels, Vectors]:
    """The pictures and z_SI of the rows. If labels are the condition, a row is a label's value, shown in zero style."""
    if not model.condition_label:
        images = read_pictures(contents, model.spec)
        return images, model.contents(images)
    vectors = model.label_contents(list(contents))
    return model.decode(np.zeros((len(vectors), model.style_dim), np.float32), vectors), vectors


def transfer_grid(model: Model, contents: Sequence[str], styles: Sequence[str]) -> Pixels:
    if len(contents) * len(styles) * model.spec.size**2 > MAX_GRID_PIXELS:
        raise UserError(f"the grid would have more than the limit of {MAX_GRID_PIXELS:,} pixels: give fewer images")
    columns = read_pictures(styles, model.spec)
    return layouts.transfer(model.decode, *read_contents(model, contents), columns, model.styles(columns))


def main() -> None:
    parser = Parser("infer.transfer", __doc__)
    parser.add_argument(
        "--content",
        nargs="+",
        required=True,
        metavar="IMAGE",
        help="the rows; label values if labels are the condition",
    )
    parser.add_argument("--style", nargs="+", required=True, metavar="IMAGE", help="the columns")
    parser.add_argument("--out", type=Path, required=True, metavar="PNG")
    add_model_options(parser)
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    refuse_existing(arguments.out, arguments.overwrite)
    model = Model(arguments.model, arguments.device)
    write_picture(arguments.out, transfer_grid(model, arguments.content, arguments.style))
    say("Rows keep the content of their red image; columns take the style of their blue one.")
    print(arguments.out)
    say_next("python -m infer.figures --images DIR --model", arguments.model, "--out", "figures")


if __name__ == "__main__":
    run_command(main)
