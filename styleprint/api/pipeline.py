"""Every stage in turn: pack, train, export, embed, report. Each one resumes, or passes over finished work."""

from collections.abc import Sequence
from pathlib import Path

from styleprint.api.choice import FEWEST_IMAGES, choose_recipe, sample_files
from styleprint.base.atomic import remove
from styleprint.base.console import say, say_next
from styleprint.base.errors import UserError
from styleprint.base.records import read_record, refuse_changes
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import FolderSource, ShardSource
from styleprint.collection.stored import Collection
from styleprint.data.known import prepare
from styleprint.data.labels import Labeller
from styleprint.data.packing import file_items
from styleprint.data.plan import without_split
from styleprint.data.writer import INDEX, Packing, write_shards
from styleprint.images.listing import ImageFolder, as_name
from styleprint.images.pictures import write_picture
from styleprint.method.config import Config
from styleprint.report.page import write_report
from styleprint.runtime.model import Model
from styleprint.training.recipes import load_config
from styleprint.training.run import STAGES, Run

HELD_OUT = 0.05
# The most images that are worth packing. On a CPU, a frozen network's pass over them must leave time to train.
GPU_IMAGES = 1_000_000
CPU_IMAGES = 100_000
CPU_PRETRAINED_IMAGES = 8_000
CPU_IMAGES_PER_MINUTE = 15_000
CPU_PRETRAINED_IMAGES_PER_MINUTE = 1_500


def gpus() -> int:
    from styleprint.training.hardware import training_gpus  # imports torch, so only once the input is known to be good

    return training_gpus()


def images_to_pack(config: Config) -> int:
    if gpus():
        return GPU_IMAGES
    most, rate = (
        (CPU_PRETRAINED_IMAGES, CPU_PRETRAINED_IMAGES_PER_MINUTE)
        if config.content.source
        else (CPU_IMAGES, CPU_IMAGES_PER_MINUTE)
    )
    return min(most, max(FEWEST_IMAGES, int(rate * config.minutes))) if config.minutes else most


def configure(run: Run, images: Path | None, recipe: str | None, overrides: Sequence[str]) -> Config:
    if recipe is None and any(map(run.started, STAGES)):
        return load_config(str(run.config_file), overrides)
    if recipe or images is None:
        return load_config(recipe or "demo", overrides)
    choice = choose_recipe(images, sample_files(images, 1000), gpus())
    config = load_config(choice.recipe, [*choice.overrides, *overrides])
    hardware = f"{gpus()} GPUs" if gpus() else "the CPU"
    say(f"Chose the {choice.recipe} recipe at {config.image.size} px on {hardware}: {choice.reason}.")
    return config


def pack(run: Run, images: Path | None, config: Config) -> Path:
    """A run keeps the shards that it began with. Images added later are embedded, but not trained on."""
    shards, origin = run.folder / "shards", str(images.resolve()) if images else "demo"
    if (shards / INDEX).exists():
        stored = {"--images": read_record(shards / INDEX, "shards")["name"]}
        refuse_changes(run.folder, stored, {"--images": origin}, "Choose another --out, or delete that folder.")
        if images is None or any(map(run.started, STAGES)):
            return shards
        remove(shards)  # nothing depends on them yet, and the settings may have changed
    elif any(map(run.started, STAGES)):
        raise UserError(f"{run.folder} was trained on other shards: choose another --out")
    if images is None:
        prepare("demo", shards)
    else:
        limit = images_to_pack(config)
        files = sample_files(images, limit)
        if len(files) == limit:
            say(f"Training on a random {limit:,} of the images. All of them will be embedded.")
        # Folders named train or test mean nothing here: every image may teach.
        items = (item._replace(labels=without_split(item.labels)) for item in file_items(images, files, Labeller()))
        side = 2 * max(config.image.size, config.contrastive.source_size or 0)
        write_shards(items, shards, Packing(max_side=side, held_out=HELD_OUT, seed=config.seed), origin)
    return shards


def train_and_export(run: Run, config: Config, shards: Path) -> None:
    from styleprint.training.export.folder import (
        export_run,  # these import torch, so only once the input is known to be good
    )
    from styleprint.training.launch import train_on_all_gpus

    train_on_all_gpus(run, config, str(shards))
    export_run(run, run.folder / "model")


def run_everything(images: Path | None, out: Path, recipe: str | None = None, overrides: Sequence[str] = ()) -> None:
    """`images` is a folder, or None for the demo's glyphs."""
    run = Run(out)
    run.claim()
    if images:
        next(iter(ImageFolder(images)))  # a missing or empty folder is refused before anything is written
    config = configure(run, images, recipe, overrides)
    shards = pack(run, images, config)
    train_and_export(run, config, shards)
    model, embeddings = Model(out / "model"), out / "embeddings"
    source = FolderSource(images) if images else ShardSource(str(shards))
    embed_collection(model, source, embeddings, with_content=not model.vocabulary)
    survey = write_report(Collection(embeddings), model, Labeller(), out / "report.html")
    print(survey.verdict.as_text())
    print(f"Report: {out / 'report.html'}")
    if swap := survey.figures.get("transfer"):
        write_picture(out / "swap.png", swap[0])
        print(f"Style swaps, in which rows keep their content and columns share a look: {out / 'swap.png'}")
    example = survey.shown.paths[0]
    say_next("search --embeddings", embeddings, "--query", images / as_name(example) if images else example)
