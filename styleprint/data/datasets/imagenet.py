"""ImageNet (ILSVRC 2012): the official tars, read in place, or the folder layouts, Kaggle's included."""

import csv
import io
import tarfile
from collections.abc import Iterator
from pathlib import Path

from styleprint.base.errors import UserError
from styleprint.data.datasets.archive import archived_item, entries
from styleprint.data.datasets.source import Origin
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import folder_items
from styleprint.data.plan import Item

TRAIN_TAR = "ILSVRC2012_img_train.tar"
VAL_TAR = "ILSVRC2012_img_val.tar"
DEVKIT = "ILSVRC2012_devkit_t12"
KAGGLE_LABELS = "LOC_val_solution.csv"


def devkit_file(root: Path, name: str) -> bytes:
    if (root / DEVKIT).is_dir():
        return (root / DEVKIT / "data" / name).read_bytes()
    if not (root / f"{DEVKIT}.tar.gz").exists():
        raise UserError(f"the validation labels are missing: put {DEVKIT}.tar.gz or {KAGGLE_LABELS} in {root}")
    with tarfile.open(root / f"{DEVKIT}.tar.gz") as tar:
        for member in tar:
            if member.name.endswith(f"data/{name}") and (file := tar.extractfile(member)):
                return file.read()
    raise UserError(f"{DEVKIT}.tar.gz holds no {name}")


def validation_classes(root: Path, names: list[str]) -> dict[str, str]:
    """The wnid of each file name in the flat validation set."""
    if (root / KAGGLE_LABELS).exists():
        rows = csv.DictReader(io.StringIO((root / KAGGLE_LABELS).read_text("utf-8-sig")))
        by_stem = {row["ImageId"]: row["PredictionString"].split()[0] for row in rows}
        if missing := [name for name in names if Path(name).stem not in by_stem]:
            raise UserError(f"{KAGGLE_LABELS} has no row for {missing[0]}")
        return {name: by_stem[Path(name).stem] for name in names}
    from scipy.io import loadmat  # on first use, to keep start-up short

    synsets = loadmat(io.BytesIO(devkit_file(root, "meta.mat")), squeeze_me=True)["synsets"]
    wnids = {int(synset["ILSVRC2012_ID"]): str(synset["WNID"]) for synset in synsets}
    truth = devkit_file(root, "ILSVRC2012_validation_ground_truth.txt").split()
    if len(truth) != len(names):
        raise UserError(f"the devkit labels {len(truth):,} validation images, but there are {len(names):,}")
    return {name: wnids[int(index)] for name, index in zip(sorted(names), truth, strict=True)}


def tar_items(root: Path) -> Iterator[Item]:
    if (root / VAL_TAR).exists():
        members = {Path(member.name).name: member for member in entries(root / VAL_TAR)}
        for name, wnid in validation_classes(root, list(members)).items():
            yield archived_item(root / VAL_TAR, members[name], f"val/{wnid}/{name}", {"split": "val", "class": wnid})
    for inner in entries(root / TRAIN_TAR):
        wnid = Path(inner.name).stem
        for member in entries(root / TRAIN_TAR, inner.offset_data):
            path = f"train/{wnid}/{Path(member.name).name}"
            yield archived_item(root / TRAIN_TAR, member, path, {"split": "train", "class": wnid})


def split_items(root: Path, folder: Path) -> Iterator[Item]:
    """One split's images, in a folder for each class or, for validation, flat."""
    flat = []
    for item in folder_items(folder, Labeller()):
        if "folder" in item.labels:
            labels = {"split": folder.name, "class": item.labels["folder"]}
            yield item._replace(path=f"{folder.name}/{item.path}", labels=labels)
        else:
            flat.append(item)
    classes = validation_classes(root, [item.path for item in flat]) if flat else {}
    for item in flat:
        yield item._replace(path=f"val/{item.path}", labels={"split": "val", "class": classes[item.path]})


def items(source: Origin) -> Iterator[Item]:
    root = source.required(f"the folder that holds {TRAIN_TAR}, or train and val folders, or ILSVRC")
    root = root.parent if root.name == TRAIN_TAR else root
    images = root / "ILSVRC/Data/CLS-LOC" if (root / "ILSVRC").is_dir() else root
    if (root / TRAIN_TAR).exists():
        yield from tar_items(root)
    elif (images / "train").is_dir():
        for folder in (images / "val", images / "train"):
            yield from split_items(root, folder) if folder.is_dir() else ()
    else:
        raise UserError(f"{root} holds neither {TRAIN_TAR} nor a train folder")
