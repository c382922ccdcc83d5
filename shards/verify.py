"""Read every shard to its end, and name those that are short, damaged or missing."""

from styleprint.base.console import say_next
from styleprint.base.errors import UserError
from styleprint.commands.program import Parser, run_command
from styleprint.data.remote import public
from styleprint.data.verification import verify


def main() -> None:
    parser = Parser("verify", __doc__)
    parser.add_argument("shards", metavar="SHARDS", help="a packed folder, a tar, a brace list or a URL")
    location = parser.parse_args().shards
    if faults := verify(location):
        print("\n".join(faults))
        raise UserError(f"faults found: {len(faults)}")
    print("ok")
    say_next("train --config NAME --shards", public(location))


if __name__ == "__main__":
    run_command(main)
