"""From a recipe's name or file, and overrides on the command line, to a Config."""

import json
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import ArgumentError, ArgumentParser

from styleprint.base.errors import UserError
from styleprint.method.config import Config
from styleprint.training.upgrades import upgraded_recipe

SHIPPED = Path(__file__).parents[2] / "configs"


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


def to_config(values: dict[str, Any], overrides: Sequence[str] = ()) -> Config:
    parser = key_parser()
    try:
        parsed = parser.parse_args(list(overrides), namespace=parser.parse_object(values))
    except ArgumentError as error:
        raise UserError(f"{' '.join(str(error).split())[:300]}\n--help lists the config keys.") from None
    config: Config = with_builtin_numbers(Config(**parser.instantiate(parsed).as_dict()))
    return config


def load_config(recipe: str, overrides: Sequence[str] = ()) -> Config:
    file = recipe_file(recipe)
    try:
        values = yaml.safe_load(file.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise UserError(f"{file} must hold keys and values, such as seed: 1")
    return to_config(upgraded_recipe(values), overrides)


def plain(config: Config) -> dict[str, Any]:
    """The config in JSON's types."""
    values: dict[str, Any] = json.loads(json.dumps(asdict(config)))
    return values
