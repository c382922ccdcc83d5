"""From a recipe's name or file, and overrides on the command line, to a Config."""

import json
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_type_hints

from jsonargparse import ArgumentError, ArgumentParser

from styleprint.base.errors import UserError
from styleprint.images.ground import Ground
from styleprint.method.config import Config
from styleprint.training.runs.settings_file import read_settings
from styleprint.training.runs.upgrades import upgraded_recipe

SHIPPED = Path(__file__).parents[3] / "configs"


def shipped_names() -> list[str]:
    files = [*SHIPPED.glob("*.yaml"), *SHIPPED.glob("paper/*.yaml")]
    return sorted(file.relative_to(SHIPPED).with_suffix("").as_posix() for file in files)


def recipe_file(name: str) -> Path:
    if name in shipped_names():
        return SHIPPED / f"{name}.yaml"
    if not Path(name).is_file():
        raise UserError(f"{name} is neither a file nor one of the recipes {', '.join(shipped_names())}")
    return Path(name)


def key_parser() -> ArgumentParser:
    parser = ArgumentParser(exit_on_error=False, add_help=False, allow_abbrev=False, usage="[--KEY VALUE ...]")
    parser.add_class_arguments(Config)
    return parser


def with_builtin_numbers(value: Any) -> Any:
    """The parser's checked numbers are subclasses of int and float, which torch.compile cannot trace."""
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: with_builtin_numbers(inner) for name, inner in vars(value).items()})
    if isinstance(value, tuple):
        return tuple(map(with_builtin_numbers, value))
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), value)


def refuse_nulls(kind: type, values: dict[str, Any], prefix: str = "") -> None:
    """The parser lets a null through for any key."""
    for name, wanted in get_type_hints(kind).items():
        value = values.get(name)
        if value is None and NoneType not in get_args(wanted):
            raise UserError(f"{prefix}{name} has no value: give it one, or leave it out for its default")
        if is_dataclass(wanted) and isinstance(wanted, type) and isinstance(value, dict):
            refuse_nulls(wanted, value, f"{prefix}{name}.")


def to_config(values: dict[str, Any], overrides: Sequence[str] = ()) -> Config:
    parser = key_parser()
    try:
        parsed = parser.parse_args(list(overrides), namespace=parser.parse_object(values))
    except ArgumentError as error:
        raise UserError(f"{' '.join(str(error).split())[:300]}\n--help lists the config keys.") from None
    refuse_nulls(Config, parsed.as_dict())
    config: Config = with_builtin_numbers(Config(**parser.instantiate(parsed).as_dict()))
    return config


def without_empty_blocks(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    """A block whose keys are all commented out sets nothing."""
    kept = dict(values)
    for name, inner in get_type_hints(kind).items():
        if is_dataclass(inner) and isinstance(inner, type) and isinstance(kept.get(name) or {}, dict):
            kept[name] = without_empty_blocks(inner, kept.get(name) or {})
    return kept


def load_config(recipe: str, overrides: Sequence[str] = (), ground: Ground = "visible") -> Config:
    """`ground` is for a recipe that names none."""
    values = without_empty_blocks(Config, upgraded_recipe(read_settings(recipe_file(recipe))))
    if isinstance(values["image"], dict):
        values["image"].setdefault("ground", ground)
    return to_config(values, overrides)


def plain(config: Config) -> dict[str, Any]:
    """The config in JSON's types."""
    values: dict[str, Any] = json.loads(json.dumps(asdict(config)))
    return values
