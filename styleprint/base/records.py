"""The versioned JSON files that describe shards, runs, models and embeddings."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from styleprint.base.atomic import write_text
from styleprint.base.errors import UserError

Format = Literal["shards", "run", "model", "embeddings"]
VERSIONS: dict[Format, int] = {"shards": 1, "run": 2, "model": 2, "embeddings": 2}


def write_record(path: Path, kind: Format, record: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": VERSIONS[kind], **record}, indent=1) + "\n")


def parse_record(data: bytes, kind: Format, name: object, keys: Collection[str] = ()) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(data)
        version = record.pop("format_version")
        newer = version > VERSIONS[kind]
        ours = all(key in record for key in keys)
    except ValueError, KeyError, TypeError, AttributeError:
        ours = False
    if not ours:
        raise UserError(f"{name} is damaged, or was not written by styleprint: restore it, or use another folder")
    if newer:
        raise UserError(f"{name} has format version {version}, newer than {VERSIONS[kind]}: upgrade styleprint")
    return record


def read_record(path: Path, kind: Format, keys: Collection[str] = ()) -> dict[str, Any]:
    return parse_record(path.read_bytes(), kind, path, keys)


def differences(stored: Any, wanted: Any, key: str = "") -> Iterator[str]:
    """Name each place where two nested settings differ."""
    if isinstance(stored, Mapping) and isinstance(wanted, Mapping):
        for name in {**stored, **wanted}:
            yield from differences(stored.get(name), wanted.get(name), f"{key}.{name}".lstrip("."))
    elif json.dumps(stored) != json.dumps(wanted) and stored != wanted:
        yield f"{key} was {stored}, now {wanted}"


def refuse_changes(output: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any], remedy: str) -> None:
    if changes := list(differences(stored, wanted)):
        more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
        raise UserError(f"{output} was made differently ({'; '.join(changes[:3])}{more}).\n{remedy}")
