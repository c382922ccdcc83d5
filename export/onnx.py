"""Export a finished run as an ONNX model folder. Nothing is written unless every graph agrees with PyTorch."""

from pathlib import Path

from styleprint.base.console import say_next
from styleprint.commands.program import Parser, run_command
from styleprint.training.runs.run import DEFAULT_RUN, Run


def main() -> None:
    parser = Parser("export", __doc__)
    parser.add_argument("--run", type=Path, default=DEFAULT_RUN, help="(%(default)s)")
    parser.add_argument("--out", type=Path, metavar="MODEL", help="(RUN/model)")
    arguments = parser.parse_args()
    run, out = Run(arguments.run), arguments.out or arguments.run / "model"
    run.record()

    from styleprint.training.export.folder import (
        export_run,  # imports torch, so only once the arguments are known to be good
    )

    export_run(run, out)
    say_next("embed --images DIR", *([] if out == DEFAULT_RUN / "model" else ["--model", out]))


if __name__ == "__main__":
    run_command(main)
