"""Draw each content image in the style of each style image."""

from pathlib import Path

from styleprint.base.console import say, say_next
from styleprint.commands.options import add_model_options
from styleprint.commands.program import Parser, add_overwrite_option, run_command
from styleprint.images.pictures import refuse_existing, write_picture
from styleprint.report.transfer import transfer_grid
from styleprint.runtime.model import Model


def main() -> None:
    parser = Parser("transfer", __doc__)
    parser.add_argument(
        "--content",
        nargs="+",
        action="extend",
        required=True,
        metavar="IMAGE",
        help="the rows; label values if labels are the condition",
    )
    parser.add_argument("--style", nargs="+", action="extend", required=True, metavar="IMAGE", help="the columns")
    parser.add_argument("--out", type=Path, required=True, metavar="PNG")
    add_model_options(parser)
    add_overwrite_option(parser)
    arguments = parser.parse_args()
    refuse_existing(arguments.out, arguments.overwrite)
    model = Model(arguments.model, arguments.device)
    write_picture(arguments.out, transfer_grid(model, arguments.content, arguments.style))
    say("Rows keep the content of their red image; columns take the style of their blue one.")
    print(arguments.out)
    say_next("figures --images DIR --model", arguments.model, "--out", "figures")


if __name__ == "__main__":
    run_command(main)
