"""The groups against the style labels, beside k-means that is told the number of styles."""

from collections.abc import Iterator
from statistics import mean

from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.inputs.collections import COLLECTIONS, collection
from benchmarks.inputs.workspace import Workspace, print_table
from benchmarks.jobs.front_door import one_command
from benchmarks.quality import SEEDS, WITH_EVERY_SEED
from styleprint.analysis.clusters import assign, find_clusters


def row(space: Workspace, name: str) -> Iterator[str]:
    labels = collection(space, name).truth.styles["style"]
    counts, ours, told = [], [], []
    for seed in SEEDS if name in WITH_EVERY_SEED else SEEDS[:1]:
        styles = one_command(space, name, seed).styles
        centres = find_clusters(styles).centres
        counts.append(len(centres))
        ours.append(adjusted_mutual_info_score(labels, assign(styles, centres)))
        tries = (KMeans(labels.max() + 1, n_init=10, random_state=start).fit_predict(styles) for start in range(3))
        told.append(mean(adjusted_mutual_info_score(labels, members) for members in tries))
    yield from (name, str(labels.max() + 1), ", ".join(map(str, counts)))
    yield from (", ".join(f"{score:.2f}" for score in scores) for scores in (ours, told))


def main() -> None:
    space = Workspace(__doc__, *COLLECTIONS)
    header = ["collection", "styles", "groups found", "ours", "k-means, told the number"]
    print_table(header, (list(row(space, name)) for name in space.names))


if __name__ == "__main__":
    main()
