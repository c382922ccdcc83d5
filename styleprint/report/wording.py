"""Figures and findings in the page's words."""

from collections.abc import Sequence
from typing import Any

from styleprint.analysis.shortcuts.findings import Kind
from styleprint.analysis.ties import Tie
from styleprint.analysis.verdict import Level
from styleprint.answers.audit import MEANINGS, Finding
from styleprint.answers.directions import Direction
from styleprint.answers.groups import Group

COLOURS = 12  # in base.css
COMMON = 0.25  # of a group, from which a label's value is named beside it
TRUST: dict[Level, str] = {
    "good": "The model passes every check on these images",
    "care": "Use these findings with care",
    "bad": "Do not trust these findings",
    "none": "There are too few images to check these findings",
}
FAINT = 0.1  # the strength below which findings are called so
KINDS: dict[Kind, str] = {
    "shared": "likely shortcut",
    "own": "look of its own",
    "gradual": "perhaps only the subject",
}
FAR_OFF = 3  # the score from which an image is called off-style


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def percent(share: float) -> str:
    """A few are never 0%, and nearly all never 100%."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def chance(p_value: float) -> str:
    return "p\xa0<\xa00.001" if p_value < 0.001 else f"p\xa0=\xa0{p_value:.3f}"


def colour(group: int) -> str:
    return f"--group-{(group - 1) % COLOURS + 1}"


def leading_values(group: Group, ties: Sequence[Tie]) -> list[tuple[str, float]]:
    """The one or two values of a label that name a group best, with their shares: common ones that crowd into it."""

    def of_label(tie: Tie) -> list[tuple[str, float]]:
        crowding = (value for value in tie.values if any(pair.cluster + 1 == group.number for pair in value.pairs))
        shares = [(value.value, value.counts[group.number - 1] / group.size) for value in crowding]
        return [share for share in sorted(shares, key=lambda share: -share[1])[:2] if share[1] >= COMMON]

    return max(map(of_label, ties), key=lambda shares: sum(share for _, share in shares), default=[])


def of_group(group: Group) -> dict[str, Any]:
    about = f"{sentence(group.description)}."
    return {"number": group.number, "colour": colour(group.number), "description": group.description, "about": about}


def stands_out(finding: Finding) -> bool:
    return finding.kind != "gradual" and finding.strength >= FAINT


def called(finding: Finding) -> str:
    return KINDS[finding.kind] if finding.kind == "gradual" or stands_out(finding) else "faint"


def by_weight(findings: Sequence[Finding]) -> list[tuple[int, Finding]]:
    """With their numbers. Those that stand out are first, though a subject's look may be stronger."""
    return sorted(enumerate(findings, 1), key=lambda numbered: not stands_out(numbered[1]))


def strength(finding: Finding) -> str:
    """It is never 0, which is what shuffled labels give."""
    return "<0.01" if finding.strength < 0.005 else f"{finding.strength:.2f}"


def shares(finding: Finding) -> str:
    amounts = (
        f"{percent(finding.share)} of its images have this look, against {percent(finding.elsewhere)} of the others"
    )
    return f"{amounts}: they are {finding.description}."


def of_finding(finding: Finding) -> dict[str, Any]:
    return {
        "title": f"{finding.value}: {finding.description}",
        "about": f"{finding.label} = {finding.value}. {shares(finding)} {MEANINGS[finding.kind]}",
    }


def of_direction(number: int, direction: Direction) -> dict[str, Any]:
    ends = f"From {direction.opposite}, to {direction.description}."
    return {"title": f"Direction {number}", "about": ends if direction.changes else "From one end to the other."}


def far_off(outliers: Any) -> int:
    return int((outliers["score"].to_numpy() >= FAR_OFF).sum())


def of_outliers(outliers: Any) -> dict[str, str]:
    count = far_off(outliers)
    which = "all" if count == len(outliers) > 1 else count or "none"
    about = (
        "The images whose look is least like that of the rest. A score says how much farther an image is from its"
        f" look-alikes than usual, in standard deviations. A usual image scores 0, and from {FAR_OFF} it stands out:"
        f" {which} of these {'does' if count < 2 else 'do'}."
    )
    return {"title": "Off-style images" if count == len(outliers) else "The least usual images", "about": about}
