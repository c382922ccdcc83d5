"""The parser of the commands that take a recipe. It needs the train extra."""

from styleprint.commands.program import Parser
from styleprint.training.runs.recipes import key_parser, shipped_names


class RecipeParser(Parser):
    """For a command that takes --config. `parse_known_args` leaves the overrides over for `load_config`."""

    def __init__(self, subcommand: str, description: str | None) -> None:
        super().__init__(subcommand, description)
        self.add_argument("--config", metavar="NAME", help=f"a YAML file, or one of {', '.join(shipped_names())}")

    def format_help(self) -> str:
        keys = key_parser().format_help().partition("\n")[2]
        return f"{super().format_help()}\nAny key of the recipe can be overridden. Those it omits are:\n{keys}"
