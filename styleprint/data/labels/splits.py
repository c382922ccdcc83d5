"""Which names mean a split, and whether the top folders of a collection are its splits or its classes."""

import re

from styleprint.base.console import say
from styleprint.base.errors import UserError

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# These mean a split only beside a name that means training.
HELD_OUT = dict.fromkeys(["eval", "evaluation", "dev", "holdout", "heldout"], "val")
MOST_FOLDERS = 10_000  # that are remembered at each level


def split_named(name: str) -> str | None:
    """The split that `name` means but for numbers and punctuation, as val2017 does."""
    return (SPLITS | HELD_OUT).get(re.sub(r"[\W\d_]", "", name.lower()))


def split_in(name: str, beside_training: bool = True) -> str | None:
    """The split that the last such word of `name` gives, as in val2017, seg_test or trainA."""
    known = SPLITS | HELD_OUT if beside_training else SPLITS
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.sub(r"(?i)(h[eo]ld)[-_ ]?out", "holdout", name))
    return next((known[word.lower()] for word in reversed(words) if word.lower() in known), None)


class TopFolders:
    """They are splits if all are named so. Among other names, `train` is a class like the rest."""

    def __init__(self) -> None:
        self.inner: dict[str, set[str]] = {}  # the folders just below each

    def add(self, path: str) -> None:
        *folders, _ = path.split("/", 2)
        if folders and len(self.inner) < MOST_FOLDERS:
            inner = self.inner.setdefault(folders[0], set())
            if len(inner) < MOST_FOLDERS:
                inner.update(folders[1:])

    def splits(self) -> dict[str, str]:
        """The split of each top folder, or nothing if they are not splits."""
        found = {top: split for top in self.inner if (split := split_in(top))}
        paired = "train" in found.values() and len(set(found.values())) > 1
        plain = all(top.lower() in SPLITS for top in found)
        return found if len(found) == len(self.inner) and (paired or plain) else {}

    def refuse_unclear(self) -> None:
        """Some are named as splits and some are not: a mistake, if there are two splits or they share classes."""
        named = sorted(filter(split_named, self.inner))
        if not named or self.splits():
            return
        others = sorted(top for top in self.inner if not split_in(top))
        classes = set().union(*(self.inner[top] for top in named))
        alike = [top for top in others if classes & {top, *self.inner[top]}]
        if alike or (others and len(set(map(split_named, named))) > 1):
            raise UserError(
                f"{named[0]}/ looks like a split, but {(alike or others)[0]}/ beside it is not train, val or test.\n"
                "Rename or move it, or give --labels with a split column. For classes, give --pattern '{class}/**/*'."
            )
        say(f"The top folders are taken as classes, {named[0]}/ too. For splits, name them train, val and test.")
