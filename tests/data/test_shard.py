import pickle
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from styleprint.base.errors import UserError
from styleprint.data import shard as reader
from styleprint.data.catalogue import open_shards, total, with_counts
from styleprint.data.shard import Shard, read_shard, read_shards
from tests.support import encoded, free_port, noise, tar_bytes, write


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a member was unpickled",)


def stock_tar(count):
    members = {}
    for number in range(count):
        members |= {f"{number}.cls": b"7", f"{number}.jpg": encoded(noise(number), "JPEG")}
        members[f"{number}.pyd"] = pickle.dumps(Trap())
    return tar_bytes(members)


def test_stock_tars_open_by_brace_list_with_labels_and_splits(tmp_path):
    for name, count in (("x-train-0", 3), ("x-train-1", 2), ("x-validation-0", 1)):
        write(tmp_path / "odd#dir?" / f"{name}.tar", stock_tar(count))
    catalogue = open_shards(f"{tmp_path}/odd#dir?/x-{{train-{{0..1}},validation-0}}.tar")
    assert {name: total(with_counts(shards)) for name, shards in catalogue.splits.items()} == {"train": 5, "val": 1}
    assert all(sample.labels == {"cls": "7"} for sample in read_shards(catalogue.shards))


@pytest.mark.parametrize("cut", [0, 1024, 1100, 1600])  # empty, at a header, inside one, inside an image
def test_a_cut_tar_is_named_even_without_an_index(tmp_path, cut):
    with pytest.raises(UserError, match=r"cut\.tar is damaged"):
        list(read_shard(Shard(str(write(tmp_path / "cut.tar", stock_tar(3)[:cut])), "cut.tar")))


def test_tars_of_one_name_in_split_folders_stay_apart(tmp_path):
    for split in ("train", "val"):
        write(tmp_path / split / "0.tar", stock_tar(1))
    splits = open_shards(f"{tmp_path}/{{train,val}}/0.tar").splits
    assert [sample.path for name in ("train", "val") for sample in read_shards(splits[name])] == [
        "train/0.tar/0.jpg",
        "val/0.tar/0.jpg",
    ]


def test_another_tools_index_is_named(tmp_path):
    write(tmp_path / "index.json", b'{"format_version": 1, "shards": []}')
    with pytest.raises(UserError, match="not written by styleprint"):
        open_shards(str(tmp_path))


def test_a_pipe_url_runs_no_shell(tmp_path):
    with pytest.raises(UserError):
        list(read_shards(open_shards(f"pipe:touch {tmp_path}/ran").shards))
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def server(shape_shards, monkeypatch):
    """Serves the shards. Under /flaky/ each tar breaks off, then stalls, then arrives; under /dead/ it never does."""
    monkeypatch.setattr(reader, "RETRY_PAUSES", (0, 0, 0))
    monkeypatch.setenv("STYLEPRINT_STALL_SECONDS", "2")
    asked = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, mode, name = self.path.partition("?")[0].split("/")
            data = (shape_shards / name).read_bytes()
            if mode == "dead" and name.endswith(".tar"):
                return self.send_error(503)
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            if self.command == "GET":
                asked[name] += 1
                failing = mode == "flaky" and name.endswith(".tar") and asked[name] <= 2
                self.wfile.write(data[: len(data) * asked[name] // 4] if failing else data)
                if failing and asked[name] == 2:
                    self.rfile.read()  # silent until the client gives up

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", asked
        http.shutdown()


def samples_of(location):
    return list(read_shards(open_shards(str(location)).shards))


def test_a_connection_that_breaks_or_stalls_loses_and_repeats_nothing(server, shape_shards):
    url, asked = server
    assert samples_of(f"{url}/flaky") == samples_of(shape_shards)
    assert asked["train-000000.tar"] == 3


def test_a_failure_names_the_shard_but_not_the_token(server):
    with pytest.raises(UserError, match=r"train-000000\.tar") as failure:
        samples_of(f"{server[0]}/dead?token=SECRET")
    assert "SECRET" not in str(failure.value)


def test_a_cached_url_is_fetched_once(server, shape_shards, tmp_path, monkeypatch):
    url, asked = server
    monkeypatch.setitem(fsspec.config.conf, "simplecache", {"cache_storage": str(tmp_path)})
    assert samples_of(f"simplecache::{url}/fine") == samples_of(shape_shards)
    asked.clear()
    assert samples_of(f"simplecache::{url}/fine") == samples_of(shape_shards)
    assert not asked


def test_shards_stream_from_s3(shape_shards, monkeypatch):
    import boto3
    from moto.server import ThreadedMotoServer

    port = free_port()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        monkeypatch.setenv(f"AWS_{name}", "testing")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    moto = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    moto.start()
    try:
        client = boto3.client("s3")
        client.create_bucket(Bucket="data")
        for file in shape_shards.iterdir():
            client.put_object(Bucket="data", Key=f"shapes/{file.name}", Body=file.read_bytes())
        assert samples_of("s3://data/shapes") == samples_of(shape_shards)
    finally:
        moto.stop()
