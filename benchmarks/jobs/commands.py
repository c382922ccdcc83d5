"""Running a command as a user does, with its time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    seconds: float
    megabytes: float  # of its largest process
    stdout: str


def command(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def timed(module: str, *arguments: object, code: Path | None = None) -> Outcome:
    """`code` is the checkout of another commit."""
    elsewhere: dict[str, Any] = {"cwd": code, "env": os.environ | {"PYTHONPATH": str(code)}} if code else {}
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.monotonic()
        process = subprocess.Popen(command(module, *arguments), stdout=stdout, stderr=stderr, **elsewhere)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - began, status
        for file in (stdout, stderr):
            file.seek(0)
        if status:
            sys.exit(f"{module} failed:\n{stderr.read()}")
        return Outcome(seconds, usage.ru_maxrss / 1024, stdout.read())
