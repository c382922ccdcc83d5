"""The `styleprint` command. It imports nothing heavy until it knows what is asked for."""

import runpy
import sys
from pathlib import Path

import styleprint

# subcommand -> its program, and what it does
PROGRAMS = {
    "pack": ("shards/pack.py", "pack a folder of images into shards"),
    "prepare": ("shards/prepare.py", "pack a known data set into shards"),
    "verify": ("shards/verify.py", "read every shard, and name the damaged ones"),
    "train": ("train/cvae.py", "train a model from shards; its --help lists the recipe's keys"),
    "preview": ("train/preview.py", "draw what augmentation does to your images"),
    "export": ("export/onnx.py", "write a finished run as an ONNX model folder"),
    "embed": ("infer/embed.py", "embed a collection into Parquet"),
    "search": ("infer/search.py", "find the images that look like some examples"),
    "audit": ("infer/audit.py", "find the looks that go with a label, and the off-style images"),
    "drift": ("infer/drift.py", "tell whether new images look like a collection"),
    "transfer": ("infer/transfer.py", "draw images in the style of others"),
    "evaluate": ("infer/evaluate.py", "score a model on labelled shards"),
    "figures": ("infer/figures.py", "draw the paper's figures"),
    "report": ("infer/report.py", "write an HTML report on a collection"),
    "check": ("infer/check.py", "say what this machine will use, and try it"),
}
HELP = """\
usage: styleprint --images SRC [--out RUN] [--examples TABLE] [--config NAME] [--minutes M] [--KEY VALUE ...]
       styleprint --demo
       styleprint COMMAND [--help] ...
       styleprint --version

Style vectors from unlabelled images: how an image looks, free of what it shows.
With --images or --demo, it packs, trains, exports, embeds and reports. The same command resumes.

commands:"""


def main() -> None:
    first = sys.argv[1] if sys.argv[1:] else "--help"
    if first in PROGRAMS:
        # By its file: an import of `train` or `infer` could find the user's own script.
        program = Path(styleprint.__file__).parent.parent / PROGRAMS[sys.argv.pop(1)][0]
        runpy.run_path(str(program), run_name="__main__")
    elif first in ("--help", "-h"):
        print(HELP, *(f"  {name:<10}{does}" for name, (_, does) in PROGRAMS.items()), sep="\n")
    elif first == "--version":
        print(f"styleprint {styleprint.__version__}")
    elif first.startswith("-"):
        from styleprint.commands import everything
        from styleprint.commands.program import run_command

        run_command(everything.main)
    else:
        sys.exit(
            f"error: {first} is not a command. For a folder, use --images {first}; styleprint --help lists the rest."
        )
