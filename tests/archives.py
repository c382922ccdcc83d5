"""Zips, and Parquet files as the Hugging Face datasets library writes them."""

import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def files_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(folder.rglob("*.png"))}


def write_zip(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def image_column(images):
    """From pairs of a path and bytes."""
    return pa.array([image and {"path": image[0], "bytes": image[1]} for image in images], IMAGE)


def write_parquet(path, columns, classes=(), **options):
    table = pa.table(columns)
    features = {field.name: {"_type": "Image" if field.type == IMAGE else "Value"} for field in table.schema}
    features |= {name: {"names": names, "_type": "ClassLabel"} for name, names in dict(classes).items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    noted = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pq.write_table(noted, path, **{"row_group_size": 50} | options)
    return path


def write_archive(kind, folder, files):
    """`files` have paths as `draw_shapes` gives them, and keep them."""
    if kind == "zip":
        return write_zip(folder / "shapes.zip", {f"shapes/{path}": data for path, data in files.items()})
    shapes = sorted({path.partition("/")[0] for path in files})
    codes = [shapes.index(path.partition("/")[0]) for path in files]
    columns = {"image": image_column(files.items()), "shape": codes}
    return write_parquet(folder / "shapes.parquet", columns, {"shape": shapes})
