"""From a path to the store that it is."""

import itertools
from pathlib import Path

from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.data.stores.folder import FolderStore
from styleprint.data.stores.store import Store, kind_of_file
from styleprint.data.stores.zipped import ZipStore
from styleprint.images.listing import ImageFolder

MANY_FILES = 1000  # a folder with so many images is not searched on for Parquet files


def open_parquet(place: Path, files: list[Path], loose: int, tell: bool) -> Store | None:
    """None if the files hold no more images than the `loose` ones beside them. Those may be a README's."""
    from styleprint.data.stores.parquet import ParquetStore  # Arrow's compute functions are slow to import
    from styleprint.data.stores.parquet_file import Table

    tables, faults, left_out = {}, [], set()
    for file in sorted(files):
        try:
            table = Table(file)
            columns, others = table.image_columns()
        except UserError as fault:
            faults.append(fault)
            continue
        if columns and table.metadata.num_rows:
            tables[table] = columns
            left_out.update(others)
    rows = sum(table.metadata.num_rows for table in tables)
    if faults and (rows > loose or not loose):
        raise faults[0]
    if not (rows or loose):
        raise UserError(
            f"no images in {place}: no Parquet column holds any.\n"
            "One must have an image's bytes in each row, plain or as the Image feature of Hugging Face datasets."
        )
    if rows <= loose:
        return None
    others = [f"the column {name}" for name in sorted(left_out)] + [f"the {loose:,} other image files"] * (loose > 0)
    if others and tell:
        taken = " and ".join(dict.fromkeys(itertools.chain(*tables.values())))
        say(f"Reading {taken} from the Parquet rows of {place}, and not {' or '.join(others)}.")
    store = ParquetStore(place, tables)
    store.ignored = loose
    return store


def parquet_files(folder: Path, most: int | None) -> tuple[list[Path], int]:
    """Those that are met before the `most`-th image file, and how many image files were met."""
    listing = ImageFolder(folder)
    loose = sum(1 for _ in itertools.islice(listing.walk(), most))
    return [folder / name for name in listing.tables], loose


def open_store(place: Path, kind: str | None = None) -> Store:
    """`kind` is what it was once found to be. It stays so, whatever has been put beside its images since."""
    store = None
    if kind == "folder":
        return FolderStore(place)
    if place.is_dir():
        files, loose = parquet_files(place, None if kind else MANY_FILES)
        if files and (kind or loose < MANY_FILES):
            store = open_parquet(place, files, 0 if kind else loose, tell=not kind)
    elif not place.exists():
        raise UserError(f"the {'file' if kind_of_file(place) else 'folder'} {place} does not exist")
    elif (found := kind_of_file(place)) is None:
        raise UserError(
            f"{place} is not a folder, a zip or a Parquet file.\n"
            "For tars of WebDataset samples, use --shards. Unpack any other archive."
        )
    else:
        store = ZipStore(place) if found == "zip" else open_parquet(place, [place], 0, tell=not kind)
    return store or FolderStore(place)
