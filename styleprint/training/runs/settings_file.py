"""Reading a recipe's YAML so that no line of it is lost."""

from pathlib import Path
from typing import Any

import yaml

from styleprint.base.errors import UserError
from styleprint.base.text import read_text


def refuse_repeats(node: yaml.Node | None, file: Path, lines: dict[str, int], prefix: str = "") -> None:
    """YAML keeps only the last of two equal keys. `cvae.steps` is the same key as `steps` within `cvae`."""
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        name, line = f"{prefix}{key.value}", key.start_mark.line + 1
        if name in lines:
            raise UserError(f"{file} has {name} twice, in lines {lines[name]} and {line}: join them, or delete one")
        lines[name] = line
        refuse_repeats(value, file, lines, f"{name}.")


def nested(values: dict[Any, Any]) -> dict[str, Any]:
    """With each dotted key put in its block."""
    result: dict[str, Any] = {}
    for key, value in sorted(values.items(), key=lambda entry: str(entry[0]).count(".")):
        name, dot, rest = str(key).partition(".")
        if dot and isinstance(block := result.get(name) or {}, dict):
            result[name] = block | {rest: value}
        else:
            result[str(key)] = value
    return {name: nested(value) if isinstance(value, dict) else value for name, value in result.items()}


def read_settings(file: Path) -> dict[str, Any]:
    text = read_text(file)
    try:
        refuse_repeats(yaml.compose(text, yaml.SafeLoader), file, {})
        values = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).replace('in "<unicode string>", ', "in ").split())
        raise UserError(f"{file} is not valid YAML: {reason}") from None
    if not isinstance(values, dict):
        raise UserError(f"{file} must hold keys and values, such as seed: 1")
    return nested(values)
