"""How every command talks: results on stdout, all else on stderr, and no traceback for a user's mistake."""

import argparse
import shlex
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from tqdm import tqdm

from styleprint.base.errors import UserError


class Parser(argparse.ArgumentParser):
    def __init__(self, module: str, description: str | None) -> None:
        super().__init__(prog=f"python -m {module}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See {self.prog} --help")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def say_next(command: str, *arguments: object) -> None:
    say(f"Next: {command} {shlex.join(map(str, arguments))}".rstrip())


def progress(description: str, total: int | None, unit: str = "img", **options: Any) -> tqdm:
    """A progress bar. In a log file it redraws seldom, and not at all for a short job."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(desc=description, total=total, unit=unit, mininterval=interval, delay=interval, **options)


def run_command(main: Callable[[], None]) -> None:
    try:
        main()
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}. Training and export need the train extra: pip install '.[train]'")
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from the work that was saved.")
        sys.exit(130)
