"""Pack images into WebDataset shards."""

from pathlib import Path

from styleprint.api.names import run_named_after
from styleprint.base.console import say, say_next
from styleprint.base.errors import UserError
from styleprint.commands.program import IMAGES, Parser, add_label_arguments, positive, run_command
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import store_items
from styleprint.data.stores.opening import open_store
from styleprint.data.writer import Packing, write_shards


def main() -> None:
    parser = Parser("pack", __doc__)
    parser.add_argument("--images", type=Path, required=True, metavar="SRC", help=IMAGES)
    parser.add_argument("--out", type=Path, required=True, metavar="SHARDS")
    add_label_arguments(parser)
    parser.add_argument(
        "--max-side", type=positive, default=Packing.max_side, help="scale shorter sides down to this (%(default)s)"
    )
    parser.add_argument(
        "--held-out", type=float, default=Packing.held_out, help="share held out if there are no splits (%(default)s)"
    )
    parser.add_argument("--seed", type=int, default=Packing.seed, help="of the shuffle and the held-out share")
    arguments = parser.parse_args()
    if not 0 <= arguments.held_out < 1:
        raise UserError(f"--held-out is a share from 0 to below 1, not {arguments.held_out}")
    packing = Packing(max_side=arguments.max_side, held_out=arguments.held_out, seed=arguments.seed)
    labeller = Labeller(arguments.labels, arguments.pattern)
    with store_items(open_store(arguments.images), labeller, arguments.out) as items:
        write_shards(items, arguments.out, packing)
    say("For characters, give --config glyphs or --config writers instead.")
    say_next("train --config photos --shards", arguments.out, "--run", run_named_after(arguments.out))


if __name__ == "__main__":
    run_command(main)
