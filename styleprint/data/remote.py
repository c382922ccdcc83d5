"""Opening local and remote files through fsspec, with a stall timeout and no secrets in messages."""

import os
import re
from contextlib import AbstractContextManager
from typing import IO, Any

from styleprint.base.errors import UserError


def is_remote(url: str) -> bool:
    return "://" in url


def public(text: str) -> str:
    """`text` without the credentials and query strings of the URLs in it."""
    return re.sub(r"(://)(?:[^/\s]*:[^?\s]*@|[^/\s]*@)?([^?\s]*)(?:\?[^\s'\"]*)?", r"\1\2", text)


def reason_of(error: Exception) -> str:
    """Never the error's repr, which for HTTP holds the request's headers."""
    cause = error.__cause__ or error
    return public(f"{type(cause).__name__}: {cause}")


def storage_options(url: str) -> dict[str, Any]:
    """Options for each protocol of a URL, which may be a chain such as simplecache::https://host/a.tar."""
    stall = float(os.environ.get("STYLEPRINT_STALL_SECONDS", 60))
    protocol = url.partition("://")[0].rpartition("::")[2]
    if protocol in ("http", "https"):
        from aiohttp import ClientTimeout

        timeout = ClientTimeout(total=None, sock_connect=stall, sock_read=stall)
        # With no block size the file is one streamed request, which needs no support for ranges.
        return {protocol: {"client_kwargs": {"timeout": timeout, "trust_env": True}, "block_size": 0}}
    if protocol == "s3":
        return {protocol: {"config_kwargs": {"connect_timeout": stall, "read_timeout": stall}}}
    return {}


def open_url(url: str) -> AbstractContextManager[IO[bytes]]:
    if not is_remote(url):
        return open(url, "rb")
    import fsspec  # on first use, to keep start-up short

    try:
        opened: AbstractContextManager[IO[bytes]] = fsspec.open(url, "rb", expand=False, **storage_options(url))
    except (ImportError, ValueError) as error:
        raise UserError(f"cannot open {public(url)}: {public(str(error))}") from None
    return opened
