"""Signed URLs: they reach the server as they were spelled, and nothing else."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from styleprint.base.errors import UserError
from styleprint.base.redaction import redacted
from styleprint.data import shard as reader
from styleprint.data.catalogue import open_shards
from styleprint.data.remote import public
from styleprint.data.shard import read_shards
from tests.support import encoded, noise, refusal, tar_bytes

TAR = tar_bytes({f"{number}.png": encoded(noise(number)) for number in range(5)})
SIGNED = "/a%7Eb%2Cc.tar?scope=k%2F2027%3Aeu&role=arn::1&name=UTF-8''x&sig=SECRET%2B%3d/"


@pytest.mark.parametrize("place", ["host/a.tar", "host:8080/me@work/a.tar", "[::1]:80/a.tar", "host/my data/a.tar"])
@pytest.mark.parametrize("secret", ["", "token@", "me@corp.com:pw@", "me:a/b@", "me@corp.com:a/b?c@"])
@pytest.mark.parametrize("query", ["", "?sig=1", "?a=it's&sig=1", '?as=file; name="a b"&sig=1', "?to=http://x&by=a@b"])
def test_a_url_loses_its_credentials_and_query_and_nothing_else(place, secret, query):
    url = f"https://{secret}{place}{query}"
    assert public(url) == f"https://{place}"
    for message in ("at {0} now", "url='{0}'", "cannot read {0}: it leads to {0}"):
        assert redacted(message.format(url)) == message.format(f"https://{place}")


def test_an_error_that_a_program_catches_has_no_signature_either():
    with pytest.raises(UserError, match="do not pair up") as caught:
        open_shards("http://127.0.0.1/{0..3.tar?sig=SECRET")
    assert "SECRET" not in str(caught.value)


def test_a_local_name_is_left_alone():
    assert redacted("me@work/a.jpg?w=300") == public("me@work/a.jpg?w=300") == "me@work/a.jpg?w=300"


@pytest.fixture
def site(monkeypatch, tmp_path):
    """A server's address, and its answers by exact request: bytes, or a place to go to."""
    monkeypatch.setattr(reader, "RETRY_PAUSES", (0,))
    monkeypatch.setitem(fsspec.config.conf, "simplecache", {"cache_storage": str(tmp_path / "cache")})
    answers = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path)
            if answer is None:
                return self.send_error(403)
            self.send_response(302 if isinstance(answer, str) else 200)
            if isinstance(answer, str):
                self.send_header("Location", answer)
            elif "unsized" not in self.path:
                self.send_header("Content-Length", str(len(TAR)))
            self.end_headers()
            if isinstance(answer, bytes):
                self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", answers
        http.shutdown()


def count(location):
    return len(list(read_shards(open_shards(location).shards)))


@pytest.mark.parametrize("cache", ["", "simplecache::"])
@pytest.mark.parametrize("path", [SIGNED, "/moved.tar", "/my café 5%.tar"])
def test_a_url_and_a_redirect_are_sent_as_they_were_signed(site, cache, path):
    url, answers = site
    answers |= {SIGNED: TAR, "/moved.tar": url + SIGNED, "/my%20caf%C3%A9%205%25.tar": TAR}
    assert count(cache + url + path) == 5


@pytest.mark.parametrize("path", ["/a.tar", "/unsized.tar"])
def test_a_broken_download_is_not_kept(site, path):
    url, answers = site
    answers[path] = TAR[:3000]
    with pytest.raises(UserError):
        count(f"simplecache::{url}{path}")
    answers[path] = TAR
    assert count(f"simplecache::{url}{path}") == 5
    answers.clear()
    assert count(f"simplecache::{url}{path}") == 5


def test_a_damaged_copy_in_the_cache_is_fetched_again(site, tmp_path):
    url, answers = site
    answers["/a.tar"] = TAR
    assert count(f"simplecache::{url}/a.tar") == 5
    copy = tmp_path / "cache" / hashlib.sha256(f"{url}/a.tar".encode()).hexdigest()
    copy.write_bytes(TAR[:3000])
    assert count(f"simplecache::{url}/a.tar") == 5 and copy.read_bytes() == TAR


@pytest.mark.parametrize(
    "command",
    [
        "train.cvae --shards URL",  # too few images
        "train.cvae --config URL",
        "train.cvae --content.source URL",
        "shards.pack --images URL --out out",
        "shards.pack --images . --labels URL --out out",
        "shards.verify URL URL",
    ],
)
def test_no_refusal_and_no_stored_file_has_the_signature(site, tmp_path, command):
    url, answers = site
    answers[SIGNED] = TAR
    message = refusal(*(word.replace("URL", url + SIGNED) for word in command.split()), cwd=tmp_path)
    assert "c.tar" in message and "SECRET" not in message
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"SECRET" in file.read_bytes()]
