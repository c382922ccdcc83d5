"""From an image, or the path of a row, to its vectors and to the rows that are that image itself."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from styleprint.base.arrays import Vectors
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.hashing import digest_of
from styleprint.collection.parts import as_vectors, part_file, part_of, read_part
from styleprint.collection.stored import Collection
from styleprint.images.listing import as_text
from styleprint.images.outline import outline_of
from styleprint.images.reader import Pixels, decode, read_file

type Asked = Path | bytes | Pixels  # a path is a file, or else a row


class Query(NamedTuple):
    vectors: dict[str, Vectors]
    itself: set[str]
    misread: bool = False  # it is no ink, and the model reads letters: its vector may fall anywhere


def as_row(query: Path) -> str:
    return os.fsencode(query.as_posix()).decode(errors="backslashreplace")


def row_at(collection: Collection, path: str, columns: list[str]) -> Any:
    """A table of one row, or None."""
    if (file := part_file(collection.folder, part_of(path))) not in collection.parts:
        return None
    paths = read_part(file, ["path"])["path"].to_pylist()
    return read_part(file, columns).slice(paths.index(path), 1) if path in paths else None


def paths_with(collection: Collection, digest: str) -> list[str]:
    paths = []
    for part in collection.parts:
        digests = read_part(part, ["sha256"])["sha256"].to_pylist()
        if digest in digests:
            named = zip(read_part(part, ["path"])["path"].to_pylist(), digests, strict=True)
            paths += [path for path, stored in named if stored == digest]
    return paths


def possible_paths(collection: Collection, file: Path) -> list[str]:
    """The paths that the file may have in the collection, wherever that lies now. The likeliest is first."""
    places = [Path(os.path.abspath(file)), file.parent.resolve() / file.name, file.resolve()]
    exact = [os.path.relpath(place, collection.root) for place in places] * (not collection.packed)
    tails = [os.path.join(*place.parts[start:]) for place in places for start in range(len(place.parts))]
    return list(dict.fromkeys(map(as_text, (*exact, *tails))))


def is_another_file(collection: Collection, path: str, file: Path) -> bool:
    location = collection.location(path)
    return not collection.packed and os.path.exists(location) and not os.path.samefile(location, file)


def embedded(collection: Collection, image: bytes | Pixels, names: list[str]) -> Query:
    model = collection.cpu_model
    spec = model.spec
    pixels = decode(image, spec.least_side, spec.ground) if isinstance(image, bytes) else image
    vectors = {name: rows[0] for name, rows in model.stored_vectors([spec.pieces(pixels)], names).items()}
    return Query(vectors, set(), spec.fit == "letters" and not outline_of(pixels).is_ink)


def of_bytes(collection: Collection, data: bytes, names: list[str]) -> Query:
    """All rows of these bytes are the image itself."""
    if not (twins := paths_with(collection, digest_of(data))):
        return embedded(collection, data, names)
    row = row_at(collection, twins[0], names)
    return Query({name: as_vectors(row[name])[0] for name in names}, set(twins))


def of_file(collection: Collection, file: Path, names: list[str]) -> Query:
    """A copy under another name is a hit like any other, if its file is there to show that it is a copy."""
    try:
        vectors, twins, misread = of_bytes(collection, read_file(file), names)
    except UnreadableImage as error:
        raise UnreadableImage(f"cannot read {file}: {error}") from None
    for path in possible_paths(collection, file):
        if path in twins:
            return Query(vectors, {path})
        # Packing may have scaled the image, and a row of version 1 has no digest.
        row = row_at(collection, path, ["style", "sha256"])
        unproven = row is not None and (collection.packed or row["sha256"][0].as_py() is None)
        if unproven and np.linalg.norm(as_vectors(row["style"])[0] - vectors["style"]) <= collection.tolerance:
            return Query(vectors, {path})
    return Query(vectors, {path for path in twins if not is_another_file(collection, path, file)}, misread)


def resolve(collection: Collection, query: Asked, names: list[str]) -> Query:
    """`names` are the vectors wanted, style among them."""
    if not isinstance(query, Path):
        return of_bytes(collection, query, names) if isinstance(query, bytes) else embedded(collection, query, names)
    if query.exists():
        return of_file(collection, query, names)
    path = as_row(query)
    if (row := row_at(collection, path, list({*collection.checked_columns, *names}))) is None:
        raise UserError(f"{query} is neither a file nor a path in {collection.folder}")
    if collection.at_hand and collection.outdated(row):
        if collection.packed or not os.path.isfile(collection.location(path)):
            raise UserError(f"{query} is gone or has changed since it was embedded.\nRun: {collection.remedy()}")
        return of_file(collection, Path(collection.location(path)), names)
    return Query({name: as_vectors(row[name])[0] for name in names}, {path})
