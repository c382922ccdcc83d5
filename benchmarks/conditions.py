"""The paper's section 4.1.5: its recipe with each of the four contrastive methods, and with labels."""

from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.models import ON_A_CPU, PAPER, pair, scored

STEPS = ["--contrastive.steps=400", "--cvae.steps=400"]
# The published optimisers need hundreds of epochs, and the published heads are larger than the small network.
QUICK = ["--contrastive.optimiser=adamw", "--contrastive.learning_rate=0.003", "--contrastive.head_width=512"]
CONDITIONS = {
    "MoCo v2": ["--contrastive.method=moco"],
    "SimCLR": ["--contrastive.method=simclr"],
    "SimSiam": ["--contrastive.method=simsiam"],
    "VICReg": ["--contrastive.method=vicreg"],
    "labels": ["--content.source=labels"],
}


def row(space: Workspace, data: str, condition: str) -> list[str]:
    overrides = [*ON_A_CPU, *STEPS, *QUICK, *CONDITIONS[condition]]
    if (data, condition) == ("mnist", "SimSiam"):
        overrides.append("--cvae.mine_weight=0.1")  # as in the paper
    scores = scored(space, f"{data}-{condition.split()[0].lower()}", data, PAPER[data], overrides)
    rest = [f"{scores[name]:.3f}" if name in scores else "" for name in ("content_knn", "swap_keeps", "linear_probe")]
    return [data, condition, pair(scores), *rest]


def main() -> None:
    space = Workspace(__doc__, *PAPER)
    header = ["data", "condition", "content_match / style", "content_knn", "swap_keeps", "linear_probe"]
    print_table(header, [row(space, data, condition) for data in space.names for condition in CONDITIONS])


if __name__ == "__main__":
    main()
