"""Running a command as a user does, with its time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Outcome(NamedTuple):
    seconds: float
    megabytes: float  # of its largest process
    stdout: str


def command(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def timed(module: str, *arguments: object) -> Outcome:
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.monotonic()
        process = subprocess.Popen(command(module, *arguments), stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.monotonic() - began, status
        for file in (stdout, stderr):
            file.seek(0)
        if status:
            sys.exit(f"{module} failed:\n{stderr.read()}")
        return Outcome(seconds, usage.ru_maxrss / 1024, stdout.read())
