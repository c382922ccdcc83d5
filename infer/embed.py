"""Embed images into a folder of Parquet parts. Run again, it embeds only what is new or changed."""

from pathlib import Path

from styleprint.base.console import say, say_next
from styleprint.collection.parts import DEFAULT_EMBEDDINGS
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import ListSource, ShardSource, Source, open_images
from styleprint.commands.options import add_model_options
from styleprint.commands.program import IMAGES, Parser, add_prune_option, run_command
from styleprint.runtime.device_jpegs import device_decoder
from styleprint.runtime.model import Model


def main() -> None:
    parser = Parser("embed", __doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--images", type=Path, metavar="SRC", help=IMAGES)
    what.add_argument("--shards", help="a packed folder, tars or a URL")
    what.add_argument("--list", type=Path, metavar="FILE", help="one path on each line")
    parser.add_argument("--out", type=Path, default=DEFAULT_EMBEDDINGS, metavar="EMB", help="(%(default)s)")
    parser.add_argument("--with-content", action="store_true", help="store content vectors too")
    parser.add_argument(
        "--gpu-decode", action="store_true", help="decode plain JPEGs on the GPU (the gpu-decode extra)"
    )
    add_prune_option(parser)
    add_model_options(parser)
    arguments = parser.parse_args()
    if arguments.gpu_decode and arguments.device == "cpu":
        parser.error("--gpu-decode does not go with --device cpu")
    model = Model(arguments.model, "cuda" if arguments.gpu_decode else arguments.device)
    if model.record["demo"]:
        say("This is the demo model, which knows only printed letters. For your own: styleprint --images DIR")
    source: Source
    if arguments.images:
        source = open_images(arguments.images)
    else:
        source = ListSource(arguments.list) if arguments.list else ShardSource(arguments.shards)
    jpegs = device_decoder(model) if arguments.gpu_decode else None
    embed_collection(model, source, arguments.out, arguments.with_content, jpegs, arguments.prune)
    say_next("report --embeddings", arguments.out, "--out", "report.html")


if __name__ == "__main__":
    run_command(main)
