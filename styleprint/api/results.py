"""The one command's report and picture. They replace only files that it wrote itself, and that no one has edited."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from styleprint.base.atomic import replacing_together, sole_writer
from styleprint.base.console import say
from styleprint.base.hashing import digest_of_file
from styleprint.training.runs.run import Run


def is_ours(run: Run, file: Path) -> bool:
    return file.is_file() and digest_of_file(file) in run.record().get("written", {}).get(file.name, ())


def free_names(run: Run, stem: str, *endings: str) -> list[Path]:
    """`stem` with each ending; or else `stem-2`, and so on, until none is a file of the user's."""

    def is_theirs(file: Path) -> bool:
        return os.path.lexists(file) and not is_ours(run, file)

    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    groups = ([run.folder / f"{name}{ending}" for ending in endings] for name in stems)
    files = next(group for group in groups if not any(map(is_theirs, group)))
    if files[0].name != stem + endings[0]:
        say(f"Writing {files[0].name}, since {' or '.join(stem + ending for ending in endings)} may be your own work.")
    return files


@contextmanager
def writing_results(run: Run, files: list[Path]) -> Iterator[list[Path]]:
    """Yield temporary names. The old digests stay on record beside the new, so that a kill disowns neither."""
    with sole_writer(files[-1]), replacing_together(*files) as temporaries:
        yield temporaries
        written = run.record().get("written", {})
        for pair in zip(files, temporaries, strict=True):
            written[pair[0].name] = [digest_of_file(file) for file in pair if file.exists()]
        run.note(written=written)
