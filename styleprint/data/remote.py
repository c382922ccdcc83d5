"""Opening local and remote files through fsspec, with a stall timeout and a cache that holds only whole files."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from styleprint.base.atomic import locked
from styleprint.base.errors import UserError
from styleprint.base.redaction import CREDENTIALS, redacted

CACHED = "simplecache::"


def is_remote(url: str) -> bool:
    return "://" in url


def without_query(location: str) -> tuple[str, str]:
    """A URL up to its query, and the query with its `?`. A local path has none."""
    if not is_remote(location):
        return location, ""
    base, mark, query = location.partition("?")
    return base, mark + query


def public(location: str) -> str:
    """A path, or a URL without its credentials and query, to store."""
    return without_query(CREDENTIALS.sub(r"\1\2", location))[0]


def reason_of(error: Exception) -> str:
    """Never the error's repr, which for HTTP holds the request's headers."""
    cause = error.__cause__ or error
    return redacted(f"{type(cause).__name__}: {cause}")


def storage_options(protocol: str) -> dict[str, Any]:
    stall = float(os.environ.get("STYLEPRINT_STALL_SECONDS", 60))
    if protocol in ("http", "https"):
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(total=None, sock_connect=stall, sock_read=stall)
        # A signature covers the URL as it is spelled, so neither it nor a redirect may be quoted anew.
        client = {"timeout": timeout, "trust_env": True, "requote_redirect_url": False}
        # With no block size the file is one streamed request, which needs no support for ranges.
        return {"client_kwargs": client, "encoded": True, "block_size": 0}
    if protocol == "s3":
        return {"config_kwargs": {"connect_timeout": stall, "read_timeout": stall}}
    return {}


def sendable(url: str) -> str:
    """With only that quoted which a request cannot carry: spaces, letters beyond ASCII, and a lone %."""
    origin, *rest = re.split(r"(?<![:/])(?=/)", url, maxsplit=1)
    return origin + re.sub(r"[^!-~]|%(?![0-9A-Fa-f]{2})", lambda odd: quote(os.fsencode(odd[0])), "".join(rest))


def open_remote(url: str) -> AbstractContextManager[IO[bytes]]:
    import fsspec  # on first use, to keep start-up short

    chain = url.partition("://")[0]
    protocol = chain.rpartition("::")[2]
    options = storage_options(protocol)
    if options.get("encoded"):
        url = sendable(url)
    opened: AbstractContextManager[IO[bytes]]
    try:
        if chain in ("http", "https"):  # fsspec.open would cut the URL at a :: in its query
            opened = fsspec.filesystem(protocol, **options).open(url)
        else:
            opened = fsspec.open(url, "rb", expand=False, **{protocol: options})
    except (ImportError, ValueError) as error:
        raise UserError(f"cannot open {public(url)}: {error}") from None
    return opened


@contextmanager
def open_cached(url: str) -> Iterator[IO[bytes]]:
    """In fsspec's cache folder, but not by its code, which keeps a broken download for good."""
    import fsspec

    folder = Path(fsspec.filesystem("simplecache", target_protocol="file").storage[-1])
    copy = folder / hashlib.sha256(os.fsencode(url)).hexdigest()
    with locked(folder, f"_lock-{copy.name}", wait=True):  # one reader fetches it for all
        if not copy.exists():
            with open_remote(url) as remote, copy.with_suffix(".part").open("wb") as part:
                shutil.copyfileobj(remote, part)
            copy.with_suffix(".part").replace(copy)
        file = copy.open("rb")
    with file:
        try:
            yield file
        except Exception:  # the reader found fault with it, so the next try fetches it again
            copy.unlink(missing_ok=True)
            raise


def open_url(url: str) -> AbstractContextManager[IO[bytes]]:
    """Check what is read within the block: a cached copy is dropped if the block fails."""
    if not is_remote(url):
        return open(url, "rb")
    return open_cached(url.removeprefix(CACHED)) if url.startswith(CACHED) else open_remote(url)
