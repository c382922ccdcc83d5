"""The one command, from a program."""

import codecs
import os
import subprocess
import sys
from pathlib import Path

from styleprint.api.inputs import LabelsLike, Place, label_file
from styleprint.api.model import StyleModel
from styleprint.api.names import run_named_after
from styleprint.base.console import WATCHED, is_watched
from styleprint.base.errors import UserError

REMEMBERED = 4000  # characters at the end of the messages, in which an error is looked for


def run_command(arguments: list[str]) -> None:
    """In a process of its own, since training sets seeds, threads and signal handlers, and may start several ranks."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONUTF8": "1"}
    environment |= {WATCHED: "1"} if is_watched() else {}
    command, tail = [sys.executable, "-P", "-u", "-m", "styleprint", *arguments], ""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with subprocess.Popen(command, 0, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as process:
        try:
            while process.stdout and (data := process.stdout.read(4096)):  # a notebook shows only what passes here
                print(text := decoder.decode(data), end="", file=sys.stderr, flush=True)
                tail = (tail + text)[-REMEMBERED:]
        except BaseException:
            process.terminate()  # it saves its work, and the same call resumes
            process.communicate()
            raise
    if process.returncode:
        _, found, cause = tail.rpartition("error: ")
        raise UserError(cause.strip() if found else f"training ended with status {process.returncode}: see above")


def fit(
    images: Place,
    out: Place | None = None,
    *,
    examples: LabelsLike | None = None,
    config: Place | None = None,
    minutes: float | None = None,
    overrides: dict[str, object] | None = None,
) -> StyleModel:
    """Do what `styleprint --images` does, and open the model. It needs the train extra. The same call resumes.

    `images` is a folder, a zip or Parquet files. `examples` names the style of a few of them, for the model to follow.
    `config` is a recipe's name or file, and `overrides` sets its keys, as in `{"cvae.steps": 500}`.
    """
    if not isinstance(images, str | os.PathLike):
        raise UserError(f"fit takes the path of a folder, a zip or Parquet files, not a {type(images).__name__}")
    run = run_named_after(Path(images)) if out is None else Path(out)
    with label_file(examples) as table:
        options = {"images": images, "out": run, "examples": table, "config": config, "minutes": minutes}
        keys = {key: "null" if value is None else value for key, value in (overrides or {}).items()}
        run_command([f"--{name}={value}" for name, value in (options | keys).items() if value is not None])
    return StyleModel.load(run / "model")
