"""Embedding again after files were renamed, moved, replaced or taken out of reach."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest

from styleprint.base.errors import UnreadableImage, UserError
from styleprint.collection import sources
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import ListSource, ShardSource
from tests.collection.test_embed import assert_each_row_is_its_file, embed
from tests.support import encoded, noise, refusal, run, stored_styles, tar_bytes, write


@pytest.fixture
def images(shapes, tmp_path):
    return shutil.copytree(shapes, tmp_path / "images")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def as_version_1(out):
    for part in out.glob("part-*"):
        pq.write_table(pq.read_table(part).drop(["sha256", "signature"]), part)
    manifest = json.loads((out / "_manifest.json").read_text())
    kept = {key: manifest[key] for key in ("model", "source", "root", "with_content", "model_folder")}
    write(out / "_manifest.json", json.dumps(kept | {"format_version": 1}).encode())


def unzipped(folder, seeds):
    """Files of one size and one time."""
    for number, seed in enumerate(seeds):
        os.utime(write(folder / f"{number}.bmp", encoded(noise(seed, 4, 4), "BMP")), (1e9, 1e9))
    return folder


def embed_list(model, file, paths, out, **options):
    write(file, b"\n".join(map(os.fsencode, paths)))
    return embed_collection(model, ListSource(file), out, **options)


@pytest.mark.parametrize(("version", "count"), [(2, "renamed or copied"), (1, "embedded")])
def test_renumbered_files_of_one_size_and_time_keep_their_own_vectors(model, tmp_path, out, version, count):
    images = unzipped(tmp_path / "images", range(60))
    embed(model, images, out)
    if version == 1:
        as_version_1(out)
    for number in range(59):
        (images / f"{number + 1}.bmp").replace(images / f"{number}.bmp")
    assert embed(model, images, out) == {count: 59, "removed": 1}
    assert_each_row_is_its_file(model, images, out)


def test_swapped_folders_and_files_rewritten_in_place_are_noticed(model, tmp_path, out):
    first, second = unzipped(tmp_path / "images/a", range(5)), unzipped(tmp_path / "images/b", range(5, 10))
    embed(model, first.parent, out)
    first.rename(tmp_path / "aside")
    second.rename(first)
    (tmp_path / "aside").rename(second)
    unzipped(first, [99])
    assert embed(model, first.parent, out) == {"renamed or copied": 9, "embedded": 1}
    assert_each_row_is_its_file(model, first.parent, out)


def test_a_copied_moved_or_rearranged_folder_is_not_embedded_again(model, shapes, images, tmp_path, out, monkeypatch):
    embed(model, shapes, out, with_content=True)
    before = pq.read_table(out, columns=["style", "content", "sha256"]).sort_by("sha256")
    assert embed(model, images, out, with_content=True) == {"unchanged": 240}
    with monkeypatch.context() as patch:
        patch.setattr(sources, "read_listed", None)  # no file is read
        assert embed(model, images.rename(tmp_path / "moved"), out, with_content=True) == {"unchanged": 240}
    images.mkdir()
    (tmp_path / "moved").rename(images / "inner")
    assert embed(model, images, out, with_content=True) == {"renamed or copied": 240, "removed": 240}
    assert pq.read_table(out, columns=before.column_names).sort_by("sha256") == before


def test_version_1_rows_tell_a_moved_folder_from_another_with_its_names_sizes_and_times(model, tmp_path, out):
    embed(model, unzipped(tmp_path / "images", range(20)), out)
    as_version_1(out)
    with pytest.raises(UserError, match="other images"):
        embed(model, unzipped(tmp_path / "other", range(20, 40)), out)
    assert embed(model, (tmp_path / "images").rename(tmp_path / "moved"), out) == {"embedded": 20}


@pytest.mark.parametrize("lose", [os.remove, lambda file: write(file, b"a stub")])
def test_losing_over_half_of_the_rows_needs_prune(model, images, out, lose):
    embed(model, images, out)
    for file in images.glob("*/[13]_*"):
        lose(file)
    arguments = ["--images", images, "--model", model.folder, "--out", out]
    assert "lose 160 of its 240 rows" in refusal("infer.embed", *arguments)
    assert len(stored_styles(out)) == 240 and not list(out.glob("_pending*"))
    run("infer.embed", *arguments, "--prune")
    assert len(stored_styles(out)) == 80


@pytest.mark.parametrize("kind", ["mount point", "links to files", "list"])
def test_rows_stay_while_their_disk_is_away(model, images, tmp_path, out, kind, capsys):
    disk = images / "arc"
    if kind == "links to files":
        disk = disk.rename(tmp_path / "disk")
        for file in disk.iterdir():
            (images / "line" / f"arc{file.name}").symlink_to(file)
    paths = list(images.rglob("*.png"))

    def update(**options):
        if kind == "list":
            return embed_list(model, tmp_path / "list.txt", paths, out, **options)
        return embed(model, images, out, **options)

    update()
    disk.rename(tmp_path / "away")
    write(disk / "NOT_MOUNTED", b"")
    (images / "line/1_00.png").unlink()
    update()
    assert len(stored_styles(out)) == 239 and "Kept 60 rows" in capsys.readouterr().err
    update(prune=True)
    assert len(stored_styles(out)) == 179


def test_a_folder_that_was_emptied_into_another_leaves_no_rows(model, images, out):
    embed(model, images, out)
    (images / "arc").rename(images / "curves")
    (images / "arc").mkdir()
    embed(model, images, out)
    assert_each_row_is_its_file(model, images, out)


def test_a_file_that_cannot_be_opened_keeps_its_row(model, images, out, monkeypatch):
    def denied(root, file):
        raise UnreadableImage("Permission denied")

    embed(model, images, out)
    os.utime(images / "arc/1_00.png")
    monkeypatch.setattr(sources, "read_listed", denied)
    assert embed(model, images, out) == {"unchanged": 239, "failed": 1} and len(stored_styles(out)) == 240


def test_a_second_list_drops_none_of_the_first_lists_rows_unasked(model, images, tmp_path, out):
    paths = sorted(images.rglob("*.png"))
    embed_list(model, tmp_path / "first.txt", paths[:100], out)
    for name, second in (("first.txt", paths[100:]), ("second.txt", paths[100:]), ("second.txt", paths[10:])):
        with pytest.raises(UserError, match="--prune"):
            embed_list(model, tmp_path / name, second, out)
    assert embed_list(model, tmp_path / "both.txt", paths, out) == {"unchanged": 100, "embedded": 140}
    assert embed_list(model, tmp_path / "both.txt", paths[10:], out) == {"unchanged": 230, "removed": 10}


def test_a_list_of_absolute_paths_holds_from_any_working_folder(model, images, tmp_path, out, monkeypatch):
    for folder, count in ((images, "embedded"), (tmp_path, "unchanged")):
        monkeypatch.chdir(folder)
        assert embed_list(model, tmp_path / "list.txt", images.rglob("*.png"), out) == {count: 240}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "as find prints"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_list_is_read_however_it_was_saved(model, tmp_path, out, monkeypatch, encoding, ending):
    monkeypatch.chdir(tmp_path)
    names = ["café crème.png", "plain.png", *[os.fsdecode(b"\xe9t\xe9.png")] * (encoding == "as find prints")]
    for name in names:
        write(tmp_path / name, encoded(noise(0)))
    text = ending.join([*names, ""])
    listed = write(tmp_path / "list.txt", os.fsencode(text) if encoding == "as find prints" else text.encode(encoding))
    assert embed_collection(model, ListSource(listed), out) == {"embedded": len(names)}


def test_shards_may_move_but_not_shrink_by_half_or_be_others(model, tmp_path, out):
    def shards(folder, seeds):
        members = {f"{number}.png": encoded(noise(seed)) for number, seed in enumerate(seeds)}
        return ShardSource(str(write(tmp_path / folder / "a.tar", tar_bytes(members)).parent))

    embed_collection(model, shards("first", range(10)), out)
    assert embed_collection(model, shards("moved", range(10)), out) == {"unchanged": 10}
    with pytest.raises(UserError, match="other images"):
        embed_collection(model, shards("other", range(10, 20)), out)
    with pytest.raises(UserError, match="lose 7 of its 10"):
        embed_collection(model, shards("moved", range(3)), out)
