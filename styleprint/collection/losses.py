"""Which rows an update would lose, found before it writes anything. Those that may be missed need --prune."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.collection.parts import PARTS, DamagedPart, Row, as_vectors, part_file, part_files, read_part, rows_of
from styleprint.collection.proof import giving_their_vectors, tolerance
from styleprint.collection.sources import ArchiveSource, FileSource, Source
from styleprint.data.stores.store import Load
from styleprint.images.decoding import chunked, decode_ahead
from styleprint.images.reader import Pixels
from styleprint.runtime.model import Model

SAMPLE = 64


def folders_above(path: str) -> Iterator[str]:
    """From the nearest to the root, which is "" for a relative path."""
    while (above := os.path.dirname(path)) != path:
        yield (path := above)


class Reach:
    """Tells a file that was deleted from one whose disk may be away."""

    def __init__(self, source: FileSource) -> None:
        self.source = source

    @cached_property
    def inhabited(self) -> set[str]:
        listed = (item for part in range(PARTS) for item in self.source.listed(part).items())
        folders = {os.path.dirname(path) for path, (size, *_) in listed if size >= 0}
        return folders.union(*map(folders_above, folders))

    def is_away(self, path: str) -> bool:
        """A link to nothing, a file that cannot be examined, or one whose nearest folder has no image left."""
        if isinstance(self.source, ArchiveSource):
            return False
        if not self.source.unreachable.isdisjoint(folders_above(path)):
            return True
        try:
            os.lstat(self.source.location(path))
        except FileNotFoundError, NotADirectoryError:
            nearest = next((above for above in folders_above(path) if os.path.lexists(self.source.location(above))), "")
            return nearest not in self.inhabited
        except OSError:
            return True
        return not os.path.exists(self.source.location(path))


class Losses:
    """`lost` and `away` hold the rows whose images the source has neither under their own path nor under another."""

    def __init__(self, out: Path, manifest: dict[str, Any], source: Source, model: Model) -> None:
        self.out, self.source, self.total = out, source, 0
        self.moved = manifest["root"] != source.root
        self.other_list = manifest.get("list") not in (None, source.list_file)
        self.change = f" (--{source.kind} was {manifest['root']}, now {source.root})" if self.moved else ""
        if self.other_list:
            self.change = f" (--list was {manifest['list']}, now {source.list_file})"
        self.lost: dict[str, Row] = {}
        self.away: dict[str, Row] = {}
        if isinstance(source, FileSource):
            self.compare_names(source, model)
        elif source.listing is None or source.listing != manifest.get("listing"):
            self.lost = {row.path: row for part in range(PARTS) for row in self.rows(part)}
        if self.away or self.too_many():
            self.compare_bytes()

    def rows(self, part: int) -> list[Row]:
        with suppress(FileNotFoundError, DamagedPart):
            rows = rows_of(read_part(part_file(self.out, part), list(Row._fields), verify=True))
            self.total += len(rows)
            return rows
        return []

    def has_moved(self, path: str) -> bool:
        """In another folder, a name alone proves nothing."""
        return self.moved and not os.path.isabs(path)

    def compare_names(self, source: FileSource, model: Model) -> None:
        reach, without_digest, changed = Reach(source), {}, {}
        for part in range(PARTS):
            listed, styles = source.listed(part), None
            for number, row in enumerate(self.rows(part)):
                size, _, signature = listed.get(row.path, (-1, 0, 0))
                if size < 0:
                    (self.away if reach.is_away(row.path) else self.lost)[row.path] = row
                elif signature != row.signature and self.has_moved(row.path):
                    self.lost[row.path] = row
                    if row.sha256 is None and size == row.size:
                        if styles is None:
                            styles = as_vectors(read_part(part_file(self.out, part), ["style"])["style"])
                        without_digest[row.path] = styles[number]
                elif signature != row.signature:
                    changed[row.path] = row
        # Such as the stubs that a cloud drive leaves. A sample spares the reading of files that are plainly sound.
        if 2 * (len(self.lost) + len(changed)) > self.total and self.unreadable(list(changed)[:SAMPLE], model):
            self.lost |= {path: changed[path] for path in self.unreadable(list(changed), model)}
        if without_digest:
            within = tolerance(part_files(self.out))
            for path in giving_their_vectors(without_digest, source.store.reader(list(without_digest)), model, within):
                del self.lost[path]

    def unreadable(self, paths: list[str], model: Model) -> list[str]:
        """Those whose bytes are no image. A file that cannot be opened keeps its row."""
        spec, store, opened = model.spec, self.source.store, set()

        def fit(job: tuple[str, Load]) -> Pixels:
            data = job[1]()
            opened.add(job[0])
            return spec.read(data)

        jobs = ((paths[place], store.loader(paths[place])) for place in store.ordered(paths))
        failures = [path for part in decode_ahead(chunked(jobs, spec), fit, spec) for (path, _), _ in part.failures]
        return [path for path in failures if path in opened]

    def compare_bytes(self) -> None:
        """Look for the doubtful rows' bytes under any name, for as long as the answer matters."""
        paths_of: dict[str | None, list[str]] = {}
        for row in (*self.lost.values(), *self.away.values()):
            paths_of.setdefault(row.sha256, []).append(row.path)
        sizes = {row.size for row in (*self.lost.values(), *self.away.values()) if row.sha256}
        packed = not isinstance(self.source, FileSource)
        for entries, _ in self.source.lots(range(PARTS)):
            for entry in self.source.fetched(entries):
                found = []
                if entry.file.size in sizes:
                    with suppress(UnreadableImage):
                        self.source.read(entry)
                        found = paths_of.pop(entry.sha256, [])
                if packed and (own := self.lost.get(entry.file.path)):
                    found += [own.path] * (not self.moved or (own.sha256 is None and own.size == entry.file.size))
                for path in found:
                    self.lost.pop(path, None)
                    self.away.pop(path, None)
                if not (self.away or self.too_many()):
                    return

    def too_many(self) -> bool:
        return 2 * len(self.lost) > self.total or bool(self.other_list and self.lost)

    def refuse(self, prune: bool) -> None:
        unrelated = self.moved and 0 < self.total == len(self.lost) + len(self.away)
        if unrelated and not self.source.list_file:
            raise UserError(f"{self.out} holds other images{self.change}.\nChoose another --out.")
        if (unrelated or self.too_many()) and not prune:
            paths = self.lost or self.away
            raise UserError(
                f"{self.out} would lose {len(paths):,} of its {self.total:,} rows, such as {min(paths)}{self.change}.\n"
                "If that is meant, add --prune. If not, choose another --out."
            )
