"""The default recipes on the test splits, beside the paper's recipe, raw pixels and pretrained features."""

from functools import partial
from statistics import mean
from typing import Any

import torch

from benchmarks.models import ON_A_CPU, PAPER, pair, scored, style_score
from benchmarks.workspace import RECIPES, Workspace, print_table
from styleprint.analysis.scores import neighbour_scores
from styleprint.analysis.truth import find_truth, label_names
from styleprint.data.catalogue import open_shards
from styleprint.data.loading import load_images
from styleprint.method.augment.views import resized, to_pixels
from styleprint.method.batch import Batch
from styleprint.method.networks.backbones import Normalise, timm_model
from styleprint.method.style.content import timm_backbone
from styleprint.training.cluster import Cluster
from styleprint.training.data.dataset import as_batch
from styleprint.training.recipes import load_config
from styleprint.training.sweep import over_chunks

SEEDS = (0, 1, 2)
DINO, DINO_SIZE = "vit_small_patch14_dinov2.lvd142m", 112


def paper_scores(space: Workspace, data: str) -> dict[str, Any]:
    """Table 1's weights and none of our terms, on our recipe's networks and steps."""
    ours = load_config(RECIPES[data])
    if data in PAPER:
        steps = ["--contrastive.steps", str(ours.contrastive.steps), "--cvae.steps", str(ours.cvae.steps)]
        return scored(space, f"{data}-paper", data, PAPER[data], [*ON_A_CPU, *steps])
    table = load_config("paper/daiso100" if data == "eth80" else "paper/imagenette").cvae
    keys = {key: getattr(table, key) for key in ("kl_weight", "mine_weight", "style_dim", "critic_width")}
    keys |= {"neighbourhood": 0, "anchor.weight": 0, "on_sphere": "false", "error_values": "null"}
    return scored(space, f"{data}-paper", data, "photos", [f"--cvae.{key}={value}" for key, value in keys.items()])


def off_the_shelf(space: Workspace, data: str) -> dict[str, dict[str, float]]:
    """DINOv2-small, and the standardised channel means and deviations of ResNet-50's first three stages."""
    loaded = load_images(open_shards(space.shards(data)).splits["test"], load_config(RECIPES[data]).image, 50_000)
    truth = find_truth(loaded.images, loaded.labels, label_names(loaded.labels)[0])[1]
    cluster = Cluster("auto")
    dino = timm_backbone(DINO, DINO_SIZE, pretrained=True)[0].eval().to(cluster.device)
    resnet = timm_model("resnet50.a1_in1k", pretrained=True, features_only=True, out_indices=(0, 1, 2))
    resnet = torch.nn.Sequential(Normalise(resnet), resnet).eval().to(cluster.device)

    def features(chunk: Batch) -> Batch:
        pixels = to_pixels(chunk["image"])
        with cluster.autocast():
            found = {"dino": dino(resized(pixels, DINO_SIZE)).float()}
            for stage, maps in enumerate(resnet(resized(pixels, max(pixels.shape[-1], 64)))):
                found[f"resnet{stage}"] = torch.cat(torch.std_mean(maps.float(), dim=(2, 3)), dim=1)
        return found

    scores = {}
    for name, values in over_chunks(features, as_batch(loaded, None), cluster.device).items():
        values = values if name == "dino" else (values - values.mean(dim=0)) / (values.std(dim=0) + 1e-3)
        scores[name] = neighbour_scores(values.cpu().numpy(), truth)
    return scores


def spread(values: list[float]) -> str:
    return f"{mean(values):.3f} ({min(values):.3f}-{max(values):.3f})"


def row(space: Workspace, data: str) -> list[str]:
    ours = [scored(space, f"{data}-{seed}", data, RECIPES[data], ["--seed", str(seed)]) for seed in SEEDS]
    paper, shelf = paper_scores(space, data), space.kept(f"{data}-shelf", partial(off_the_shelf, space, data))
    resnet = max((scores for name, scores in shelf.items() if name != "dino"), key=style_score)
    return [
        f"{data}, `{RECIPES[data]}`",
        f"{spread([scores['content_match'] for scores in ours])} / {spread(list(map(style_score, ours)))}",
        *map(pair, (paper, ours[0]["pixels"], shelf["dino"], resnet, ours[0]["chance"])),
        *(f"{mean(scores[name] for scores in ours):.3f}" for name in ("swap_keeps", "linear_probe", "mlp_probe")),
    ]


def main() -> None:
    space = Workspace(__doc__, *RECIPES)
    header = ["data, recipe", "ours", "paper", "pixels", "DINOv2", "ResNet statistics", "chance"]
    print_table([*header, "swap_keeps", "linear_probe", "mlp_probe"], [row(space, data) for data in space.names])


if __name__ == "__main__":
    main()
