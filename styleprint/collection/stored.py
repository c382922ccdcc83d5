"""Reading an embeddings folder, finding its images and its model again, and telling which rows are out of date."""

import json
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.ownership import own_record, place_now
from styleprint.collection.manifest import model_marks, stored_marks
from styleprint.collection.parts import MANIFEST, PARTS, Row, as_vectors, part_files, pending_file, rows_of
from styleprint.collection.proof import giving_their_vectors, tolerance
from styleprint.collection.sources import ShardSource
from styleprint.data.catalogue import open_shards
from styleprint.data.remote import is_remote
from styleprint.data.shard import read_shards
from styleprint.data.stores.opening import open_store
from styleprint.data.stores.store import Store, short_digest
from styleprint.images.decoding import Decoded, chunked, decode_ahead
from styleprint.images.listing import as_name
from styleprint.images.spec import ImageSpec
from styleprint.runtime.general.folder import GENERAL
from styleprint.runtime.model import Model
from styleprint.runtime.sessions import Device


class Collection:
    def __init__(self, folder: Path, model_folder: Path | None = None) -> None:
        """`model_folder` is for a model that has moved."""
        self.folder, self.parts = folder, part_files(folder)
        if not (folder / MANIFEST).exists() and (folder / "embeddings" / MANIFEST).exists():
            raise UserError(f"there are no embeddings in {folder}. Did you mean {folder / 'embeddings'}?")
        if not self.parts or not (folder / MANIFEST).exists():
            raise UserError(f"there are no embeddings in {folder}. Make them with styleprint embed.")
        self.manifest = own_record(folder, "embeddings")
        if pending := sum(pending_file(folder, part).exists() for part in range(PARTS)):
            raise UserError(
                f"{pending} of the {PARTS} parts of {folder} are unfinished.\n"
                "Wait for the job that embeds them, or run that styleprint embed again."
            )
        self.packed = self.manifest["source"] == "shards"
        self.opened_store: Store | None = None
        self.gathered: dict[str, bytes | None] = {}
        self.root: str = self.manifest["root"]
        if not self.at_hand and (relative := self.manifest.get("relative_root")):  # both may have moved together
            beside = os.path.normpath(folder.resolve() / relative)
            self.root = beside if self.exists(beside) else self.root
        self.model_folder = model_folder or place_now(
            (folder / self.manifest["model_folder"]).resolve(), self.manifest["model"]
        )
        if model_folder:
            self.model()
        elif self.manifest["model"].startswith(f"{GENERAL}-") and not self.model_folder.exists():
            self.model_folder = GENERAL  # its folder is in the cache of whoever embedded

    def exists(self, root: str) -> bool:
        return os.path.exists(os.path.dirname(root.partition("{")[0]) if self.packed and "{" in root else root)

    @property
    def at_hand(self) -> bool:
        return not is_remote(self.root) and self.exists(self.root)

    @property
    def store(self) -> Store:
        """Where the images are, unless they are `packed`. One that is gone reads as a folder that is gone."""
        if self.opened_store is None or self.opened_store.is_stale():
            self.opened_store = open_store(Path(self.root), (self.at_hand and self.manifest.get("store")) or "folder")
        return self.opened_store

    def model(self, folder: Path | None = None, device: Device = "auto") -> Model:
        folder = folder or self.model_folder
        if folder != GENERAL and not folder.exists():
            raise UserError(f"the model of {self.folder} is not at {folder}: give --model")
        model = Model(folder, device)
        if model_marks(model) != stored_marks(self.manifest, model):
            raise UserError(f"{folder} is not the model that made {self.folder}: give that one with --model")
        return model

    @cached_property
    def cpu_model(self) -> Model:
        """A few images are done before CUDA has started."""
        return self.model(device="cpu")

    @cached_property
    def tolerance(self) -> float:
        return tolerance(self.parts)

    def require_content(self) -> None:
        if not self.manifest["with_content"]:
            raise UserError(f"{self.folder} has no content vectors: embed into a new --out with --with-content")

    def location(self, path: str) -> str:
        return os.path.join(self.root, as_name(path))

    @property
    def checked_columns(self) -> list[str]:
        """Those that `outdated` needs."""
        return [*Row._fields, "style", *["crc32"] * self.packed]

    def outdated(self, table: Any) -> set[str]:
        """The paths of those rows whose images are gone or out of reach, or are no longer what was embedded."""
        rows = rows_of(table)
        if self.packed:
            marks = zip(rows, table["crc32"].to_pylist(), strict=True)
            now = self.packed_now
            return {
                row.path for row, crc in marks if now is not None and hash((row.path, row.sha256 or crc)) not in now
            }
        signatures = self.store.signatures([row.path for row in rows])
        doubtful = [row for row, signature in zip(rows, signatures, strict=True) if row.signature != signature]
        digests = self.store.digests([row.path for row in doubtful if row.sha256])
        paths = {row.path for row in doubtful if not row.sha256 or short_digest(row.sha256) != digests.get(row.path)}
        if any(row.sha256 is None for row in doubtful):
            pairs = zip(rows, as_vectors(table["style"]), strict=True)
            styles = {row.path: style for row, style in pairs if row.sha256 is None}
            paths -= giving_their_vectors(styles, self.reader(list(styles)), self.cpu_model, self.tolerance)
        return paths

    @cached_property
    def packed_now(self) -> set[int] | None:
        """Each path in the shards, hashed with its digest and with its CRC. None if they are as they were embedded."""
        source = ShardSource(self.root)
        if source.listing is not None and source.listing == self.manifest.get("listing"):
            return None
        return {
            hash((entry.file.path, mark)) for entry in source.entries() for mark in (entry.sha256, entry.file.stamp)
        }

    def reader(self, paths: Sequence[str]) -> Callable[[str], bytes]:
        """Gives the bytes of any of `paths`, in any thread. For several images, it is much faster than `read`."""
        if not self.packed:
            return self.store.reader(paths)
        packed = self.gathered if self.gathered.keys() >= set(paths) else self.unpacked(paths)

        def read(path: str) -> bytes:
            if (data := packed.get(path)) is None:
                raise UnreadableImage("it is no longer in the shards")
            return data

        return read

    def unpacked(self, paths: Sequence[str]) -> dict[str, bytes | None]:
        """By one pass over all the shards, which have no index of their images."""
        found: dict[str, bytes | None] = dict.fromkeys(paths)
        samples = read_shards(open_shards(self.root).shards)
        return found | {sample.path: sample.data for sample in samples if sample.path in found}

    @contextmanager
    def gathering(self, paths: Sequence[str]) -> Iterator[None]:
        """Within it, all readers of these images share one pass."""
        self.gathered = self.unpacked(paths) if self.packed else {}
        try:
            yield
        finally:
            self.gathered = {}

    def read(self, path: str) -> bytes:
        return self.reader([path])(path)

    def remedy(self) -> str:
        source = self.manifest["source"]
        where = self.manifest.get("list") if source == "list" else self.root if self.at_hand else None
        command = [f"--{source}", where or "THEIR_PLACE", "--model", self.model_folder, "--out", self.folder]
        return f"styleprint embed {shlex.join(map(str, command))}{' --with-content' * self.manifest['with_content']}"

    def where_are_they(self, consequence: str = "") -> str:
        """For images that are out of reach."""
        return f"images are no longer at {self.root}{consequence}.\nIf they have moved, run: {self.remedy()}"

    def failures(self) -> list[dict[str, str]]:
        files = sorted(self.folder.glob("_failures*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]

    def images(self, paths: Sequence[str], spec: ImageSpec) -> Iterator[Decoded[str]]:
        """The images at `paths`, in that order. Those that are gone are failures."""
        read = self.reader(paths)
        return decode_ahead(chunked(paths, spec), lambda path: spec.read(read(path)), spec)
