import itertools
import multiprocessing
from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from styleprint.base.errors import UserError
from styleprint.data.catalogue import open_shards, with_counts
from styleprint.images.spec import ImageSpec
from styleprint.training.data.feed import Position
from styleprint.training.data.order import spans
from styleprint.training.data.resident import Resident
from styleprint.training.data.stream import Reading, Stream, endless_samples
from tests.support import encoded, tar_bytes, write

CPU = torch.device("cpu")
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def numbered_shards(folder, counts, damaged=()):
    """Each image's grey level is its number."""
    numbers = itertools.count()
    for shard, count in enumerate(counts):
        members = {
            f"{n}.png": b"bad" if n in damaged else encoded(Image.new("L", (4, 4), n))
            for n in itertools.islice(numbers, count)
        }
        write(folder / f"{shard}.tar", tar_bytes(members))
    return with_counts(open_shards(str(folder)).shards)


def stream(shards, rank=0, world=1, workers=0):
    return Stream(Reading(shards, ImageSpec(size=4), None, 0, 2, rank, world, workers), SimpleNamespace(device=CPU))


def numbers(feed, batches, position=Position()):  # noqa: B008
    return [
        n for batch in itertools.islice(feed.batches(position), batches) for n in batch["image"][:, 0, 0, 0].tolist()
    ]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.integers(1, 12), st.integers(0, 50))
def test_an_epoch_reads_each_sample_once_in_equal_shares(counts, consumers, epoch):
    shares = [
        [(shard, n) for shard, start, stop in spans(counts, 0, epoch, consumer, consumers) for n in range(start, stop)]
        for consumer in range(consumers)
    ]
    assert sorted(itertools.chain(*shares)) == [(shard, n) for shard, count in enumerate(counts) for n in range(count)]
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("counts", [[24], [3, 14, 7], [1, 9, 2, 11, 1]])
@pytest.mark.parametrize("workers", [0, 1, 3])
def test_unequal_shards_on_two_ranks_favour_no_sample(tmp_path, counts, workers):
    shards = numbered_shards(tmp_path, counts)
    seen = Counter(n for rank in (0, 1) for n in numbers(stream(shards, rank, 2, workers), 18))
    assert seen == dict.fromkeys(range(24), 3)


@pytest.mark.parametrize("workers", [0, 2])
def test_resuming_goes_on_exactly_where_the_stream_was(tmp_path, workers):
    shards = numbered_shards(tmp_path, [5, 9, 3])
    whole = numbers(stream(shards, workers=workers), 30)
    assert whole[:17] != whole[17:34]
    for consumed in (1, 13):
        assert numbers(stream(shards, workers=workers), 30 - consumed, Position(0, consumed)) == whole[2 * consumed :]


@pytest.mark.parametrize(("tars", "mode"), [(1, "w"), (20, "w"), (20, "w:gz")])
def test_tars_that_are_sorted_by_class_give_mixed_batches(tmp_path, monkeypatch, tars, mode):
    monkeypatch.setattr("styleprint.training.data.stream.SHUFFLE_BUFFER", 100)
    for tar in range(tars):
        rows = range(tar * 3000 // tars, (tar + 1) * 3000 // tars)
        members = {f"images/{row}.png": b"%d" % row for row in rows} | {f"masks/{row}.png": b"" for row in rows[::7]}
        write(tmp_path / f"{tar}.tar", tar_bytes(members, mode))
    reading = stream(with_counts(open_shards(str(tmp_path)).shards)).reading
    epoch = [int(sample.data) for sample in itertools.islice(endless_samples(reading, 0, 0, 0), 3000)]
    assert sorted(epoch) == list(range(3000))
    classes = [len({row // 150 for row in epoch[start : start + 30]}) for start in range(0, 3000, 30)]
    assert sum(classes) / len(classes) > 7


def test_resuming_decodes_nothing_that_it_skips(tmp_path, monkeypatch):
    shards, decoded, read = numbered_shards(tmp_path, [20]), [], ImageSpec.read
    monkeypatch.setattr(ImageSpec, "read", lambda spec, data: decoded.append(data) or read(spec, data))
    numbers(stream(shards), 1, Position(0, 7))
    assert len(decoded) == 2


def test_a_damaged_image_is_skipped_and_counted(tmp_path):
    feed = stream(numbered_shards(tmp_path, [10], damaged=[4]))
    assert set(numbers(feed, 5)) == set(range(10)) - {4}
    assert feed.unreadable == 1


def test_a_shard_that_shrinks_mid_run_is_named_without_a_workers_traceback(tmp_path):
    shards = numbered_shards(tmp_path, [10])
    numbered_shards(tmp_path, [6])
    with pytest.raises(UserError, match=r"^the shard \S+0\.tar is damaged"):
        numbers(stream(shards, workers=1), 10)


def test_a_worker_that_fails_gives_a_message_and_leaves_no_process(tmp_path, monkeypatch):
    def fail(*_):
        raise RuntimeError("unable to write to /dev/shm")

    shards = numbered_shards(tmp_path, [10])
    monkeypatch.setattr("styleprint.training.data.stream.decode_batch", fail)
    with pytest.raises(UserError, match="/dev/shm"):
        numbers(stream(shards, workers=2), 1)
    assert not multiprocessing.active_children()


@given(st.integers(5, 40), st.integers(0, 25))
def test_data_in_memory_has_one_order_for_any_ranks_and_any_resume(count, consumed):
    def feed(rank, world):
        images = torch.arange(count).view(-1, 1, 1, 1)
        return Resident({"image": images}, 8, 0, SimpleNamespace(device=CPU, rank=rank, world=world, main=True))

    whole = numbers(feed(0, 1), 30)
    assert sorted(whole[:count]) == list(range(count))
    halves = [numbers(feed(rank, 2), 1, Position(0, consumed)) for rank in (0, 1)]
    assert halves[0] + halves[1] == whole[8 * consumed : 8 * consumed + 8]
