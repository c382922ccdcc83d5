"""How every command talks: results on stdout, all else on stderr, and no traceback for a user's mistake."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from styleprint.base.errors import UserError
from styleprint.base.redaction import redacted

WATCHED = "STYLEPRINT_WATCHED"  # set for a process whose messages a person reads through a pipe


def printable(text: str) -> str:
    """A user's text on one line, with nothing that a terminal would act on."""
    return text if text.isprintable() else json.dumps(text)


def say(message: str) -> None:
    tqdm.write(redacted(message), file=sys.stderr)


def say_next(command: str, *arguments: object) -> None:
    say(f"Next: styleprint {command} {shlex.join(redacted(str(word)) for word in arguments)}".rstrip())


def is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules or WATCHED in os.environ


class Bar(tqdm):
    """tqdm redraws around a message even a bar whose delay has not passed, and then never ends that line."""

    delay: float

    def clear(self, nolock: bool = False) -> None:
        if not (self.disable or self.delay):
            super().clear(nolock)

    def refresh(self, *arguments: Any, **options: Any) -> None:
        if not self.disable and time.time() >= self.start_t + self.delay:
            self.delay = 0  # it is shown from now on
            super().refresh(*arguments, **options)


def progress(description: str, total: int | None, unit: str = "img", **options: Any) -> tqdm:
    """A progress bar. In a log file it redraws seldom, and not at all for a short job."""
    interval = 0.2 if is_watched() else 10
    return Bar(desc=description, total=total, unit=unit, mininterval=interval, delay=interval, **options)


def run_plainly(work: Callable[[], object]) -> None:
    """Do `work`, and end the process with a short message if the user has something to put right."""
    try:
        work()
    except (UserError, OSError) as error:
        sys.exit(redacted(f"error: {error}"))
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}. Training and export need the train extra: pip install 'styleprint[train]'")
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from the work that was saved.")
        sys.exit(130)
