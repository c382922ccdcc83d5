"""Questions about stored embeddings, for programs and notebooks. They need no torch."""

import os
from contextlib import ExitStack
from operator import index
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, get_args

import pyarrow as pa

from styleprint.answers.audit import LISTED, audit
from styleprint.answers.directions import COUNT, STEPS, find_directions
from styleprint.answers.drift import drift, embedded
from styleprint.answers.groups import find_groups
from styleprint.answers.outliers import find_outliers
from styleprint.answers.sample import Current
from styleprint.answers.search import By, search
from styleprint.api.answers import AuditResult, DriftResult
from styleprint.api.display import pictured
from styleprint.api.indexing import numbered_source
from styleprint.api.inputs import Images, LabelsLike, Place, each_image, label_file, plain_image
from styleprint.base.errors import UserError
from styleprint.collection import stored
from styleprint.collection.labels import Labels
from styleprint.collection.query import Asked
from styleprint.collection.sources import open_images
from styleprint.data.labels.labeller import Labeller

HITS = pa.schema([("path", pa.string()), ("distance", pa.float32())])


def positive(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or index(value) < 1:
        raise UserError(f"{name} must be a whole number above 0, not {value!r}")
    return index(value)


class Collection:
    """A folder of embeddings. Open one with `Collection.load`, or make one with `StyleModel.index`."""

    def __init__(self, folder: Path, model_folder: Path | None = None) -> None:
        self.folder, self._model_folder = folder, model_folder
        self._opened = stored.Collection(folder, model_folder)

    @classmethod
    def load(cls, folder: Place, model: Place | None = None) -> Self:
        """`model` is the folder of the model that made the embeddings, if it has moved."""
        return cls(Path(folder).absolute(), None if model is None else Path(model).absolute())

    def __len__(self) -> int:
        return len(Current(self._stored()))

    def __repr__(self) -> str:
        return f"<styleprint.Collection of {len(self):,} images in {self.folder}>"

    def search(
        self, query: Images, k: int = 10, unlike: Images = (), by: By = "style", other_content: bool = False
    ) -> Any:
        """An Arrow table of `path` and `distance`: the images most like one, or like what several have in common.

        An image may also be the `path` of a row. Those that were given are left out.
        """
        if by not in get_args(By):
            raise UserError(f"a search is by style or by content, not by {by!r}")
        collection = self._stored()
        hits = search(collection, self._asked(query), positive("k", k), by, other_content, self._asked(unlike))
        return pictured(collection, pa.Table.from_pylist([hit._asdict() for hit in hits], HITS))

    def groups(self, count: int | None = None) -> Any:
        """Every image's `path`, `group`, `distance` to the group's centre, and the group's `description`.

        Groups count from 1, the largest first, each with its most typical images first.
        """
        current = Current(self._stored())
        found = find_groups(current, self._labels(None, None), count and positive("count", count))
        current.say_left_out()
        table = found.members.sort_by([("group", "ascending"), ("distance", "ascending")])
        descriptions = pa.array([group.description for group in found.groups]).take(table["group"].to_numpy() - 1)
        return pictured(current.collection, table.append_column("description", descriptions))

    def outliers(self, k: int | None = None) -> Any:
        """The `path` and `score` of the `k` most off-style images: by default 100, or a tenth of fewer."""
        current = Current(self._stored())
        table = find_outliers(current, None if k is None else positive("k", k))
        current.say_left_out()
        return pictured(current.collection, table)

    def directions(self, count: int = COUNT, steps: int = STEPS) -> Any:
        """For each main `direction`, the `path` and `place` of images from end to end, and its `description`."""
        current = Current(self._stored())
        rows = [
            {"path": path, "direction": number, "place": place, "share": one.share, "description": one.span}
            for number, one in enumerate(
                find_directions(current, positive("count", count), positive("steps", steps)), 1
            )
            for path, place in zip(one.paths, one.places, strict=True)
        ]
        return pictured(current.collection, pa.Table.from_pylist(rows))

    def audit(
        self, labels: LabelsLike | None = None, pattern: str | None = None, findings: int = LISTED
    ) -> AuditResult:
        """Which looks go with which label, and the off-style images. By default, folders and columns are the labels."""
        current = Current(self._stored())
        found = audit(current, self._labels(labels, pattern), positive("findings", findings))
        outliers = find_outliers(current)
        current.say_left_out()
        return AuditResult(current.collection, found, outliers)

    def drift(self, images: "Images | Collection") -> DriftResult:
        """Whether new images look like these: a folder, a zip, Parquet files, a `Collection`, or a list of images.

        An image in a list that has no path goes by its index, as text.
        """
        old, names = Current(self._stored()), dict[str, str]()
        with ExitStack() as stack:
            if isinstance(images, Collection):
                new = images._stored()
            else:
                model = old.collection.model()
                if isinstance(images, str | os.PathLike):
                    source = open_images(Path(images))
                else:
                    folder = Path(stack.enter_context(TemporaryDirectory(prefix="styleprint-")))
                    source, names = numbered_source(each_image(images), folder, model.spec.ground)
                new = stack.enter_context(embedded(model, source))
            result = DriftResult.of(new, drift(old, Current(new)), names)
        old.say_left_out()
        return result

    def _stored(self) -> stored.Collection:
        """As it is now: the images may have changed, or been embedded again, while this object lived."""
        fresh = stored.Collection(self.folder)
        fresh.model_folder = self._model_folder or fresh.model_folder
        if fresh.manifest["model"] == self._opened.manifest["model"] and "cpu_model" in vars(self._opened):
            fresh.cpu_model = self._opened.cpu_model
        self._opened = fresh
        return fresh

    def _asked(self, images: Images) -> list[Asked]:
        ground = self._opened.manifest.get("image", {}).get("ground", "white")
        plain = (plain_image(image, ground) for image in each_image(images))
        return [Path(image) if isinstance(image, str) else image for image in plain]

    def _labels(self, labels: LabelsLike | None, pattern: str | None) -> Labels:
        if labels is not None and pattern is not None:
            raise UserError("give labels or a pattern, not both")
        with label_file(labels) as file:
            return Labels(self._opened, Labeller(file, pattern))
