"""Say what this machine will use for training and embedding, and why not more. Each path is tried for real."""

import json
import sys

from styleprint.base.console import say_next
from styleprint.base.errors import one_line
from styleprint.commands.program import Parser, run_command
from styleprint.runtime.check import Checked, check_embedding


def check_training() -> list[Checked]:
    try:
        from styleprint.training import check  # it imports torch, which the base install lacks

        return check.check_training()
    except ModuleNotFoundError:
        return [Checked("training", False, None, None, "it needs pip install 'styleprint[train]'")]
    except Exception as error:  # such as a torch that lacks a library, or a card that is full
        return [Checked("training", True, False, None, one_line(error))]


def as_text(path: Checked) -> str:
    state = "used" if path.used else "works" if path.agrees else "FAILS" if path.available else "absent"
    return f"{state:<8}{path.name:<42}{path.reason or f'{path.images_per_second:,.0f} images a second'}"


def main() -> None:
    parser = Parser("check", __doc__)
    parser.add_argument("--json", action="store_true", help="print ok and paths")
    arguments = parser.parse_args()
    paths = [*check_embedding(), *check_training()]
    ok = all(path.agrees for path in paths if path.available)
    if arguments.json:
        print(json.dumps({"ok": ok, "paths": [path._asdict() for path in paths]}))
    else:
        print(*map(as_text, paths), sep="\n")
        print("Every path that is here gives the plain result." if ok else "A plainer path runs for each that fails.")
    say_next("--images DIR")
    sys.exit(not ok)


if __name__ == "__main__":
    run_command(main)
