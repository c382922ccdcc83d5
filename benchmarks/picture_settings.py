"""The picture recipe's settings, chosen again with each collection left out in turn, beside the shipped ones."""

from statistics import mean

from benchmarks.inputs.collections import TUNED
from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.picture_ablation import ClosedForm

OTHERS = {"RIDGE": (0.002, 0.015), "VIEW_WIDTH": (20, 48), "CONTENT_PENALTY": (0, 0.5), "NEIGHBOUR_PULL": (0, 1)}


def tried(space: Workspace, name: str) -> dict[str, list[float]]:
    """Each setting is varied alone."""
    form, changes = ClosedForm(space, name), [{key: value} for key, values in OTHERS.items() for value in values]
    return {str(constants): list(form.scores(form.target(constants))) for constants in [{}, *changes]}


def main() -> None:
    space, rows = Workspace(__doc__, *TUNED), []
    scores = {name: space.kept(f"{name}-settings", lambda name=name: tried(space, name)) for name in TUNED}
    for name in space.names:
        chosen = {}
        for key, values in OTHERS.items():
            options = [{}, *({key: value} for value in values)]
            chosen |= max(options, key=lambda one: mean(scores[other][str(one)][1] for other in TUNED if other != name))
        form = ClosedForm(space, name)
        pairs = (scores[name]["{}"], form.scores(form.target(chosen)))
        rows.append([name, *("{:.3f} / {:.3f}".format(*pair) for pair in pairs), str(chosen)])
    print_table(["left out", "shipped settings", "chosen without it", "which differ in"], rows)


if __name__ == "__main__":
    main()
