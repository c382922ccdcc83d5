"""Where a data set comes from: the user's copy, or a download that is checked and cached."""

from pathlib import Path
from typing import NamedTuple

from styleprint.base.cache import cache_folder
from styleprint.base.console import say
from styleprint.base.errors import UserError


class Origin(NamedTuple):
    path: Path | None = None
    labels: Path | None = None
    pattern: str | None = None

    def required(self, what: str) -> Path:
        if self.path is None:
            raise UserError(f"this data set cannot be downloaded: give --source, {what}")
        return self.path


def download(url: str, md5: str) -> Path:
    import pooch  # on first use, to keep start-up short

    name, cache = url.rpartition("/")[2], cache_folder() / md5
    if not (cache / name).exists():
        say(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"md5:{md5}", name, cache))
    except ValueError:
        raise UserError(f"{url} does not have the published checksum: try again, or give --source") from None
    except OSError as error:
        raise UserError(f"cannot download {url} ({type(error).__name__}): fetch it and give --source") from None
