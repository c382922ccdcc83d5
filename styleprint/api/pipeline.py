"""Every stage in turn: pack, train, export, embed, report. Each one resumes, or passes over finished work."""

import itertools
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from styleprint.api.choice import FEWEST_IMAGES, choose_recipe, sample_files
from styleprint.api.results import free_names, is_ours, writing_results
from styleprint.base.console import say, say_next
from styleprint.base.errors import UnreadableImage, UserError
from styleprint.base.records import read_record
from styleprint.collection.parts import part_files
from styleprint.collection.runner import embed_collection
from styleprint.collection.sources import ShardSource, open_images
from styleprint.collection.stored import Collection
from styleprint.data.catalogue import open_shards
from styleprint.data.examples import examples_in, refuse_bad_table
from styleprint.data.known import prepare
from styleprint.data.labels.examples import Examples
from styleprint.data.labels.labeller import Labeller
from styleprint.data.packing import store_items
from styleprint.data.plan import Item
from styleprint.data.shard import read_shards
from styleprint.data.stores.store import Store
from styleprint.data.writer import INDEX, Packing, write_shards
from styleprint.images.listing import as_name
from styleprint.images.pictures import write_picture
from styleprint.images.spec import ImageSpec
from styleprint.images.storing import fitted_if_changed
from styleprint.method.config import Config
from styleprint.report.page import write_report
from styleprint.report.survey import Survey, survey
from styleprint.runtime.model import Model
from styleprint.training.runs.recipes import load_config
from styleprint.training.runs.run import STAGES, Run

HELD_OUT = 0.05
COMPARED = 64
SAME_PICTURE = 2  # grey levels, on average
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


def configure(run: Run, images: Store | None, recipe: str | None, overrides: Sequence[str]) -> Config:
    if recipe is None and any(map(run.started, STAGES)):
        return run.load_recipe(str(run.config_file), overrides)
    if recipe or images is None:
        return run.load_recipe(recipe or "demo", overrides)
    choice = choose_recipe(images, sample_files(images, 1000), gpus())
    config = load_config(choice.recipe, [*choice.overrides, *overrides])
    hardware = f"{gpus()} GPUs" if gpus() else "the CPU"
    say(f"Chose the {choice.recipe} recipe at {config.image.size} px on {hardware}: {choice.reason}.")
    return config


def is_their_origin(shards: Path, images: Store, spec: ImageSpec) -> bool:
    """Whether `images` has most of the shards' first images, under their names. Packing may have scaled them."""
    samples = list(itertools.islice(read_shards(open_shards(str(shards)).shards), COMPARED))
    read, same = images.reader([sample.path for sample in samples]), []
    for sample in samples:
        try:
            pair = spec.read(sample.data), spec.read(read(sample.path))
            same.append(np.abs(pair[0].astype(int) - pair[1]).mean() < SAME_PICTURE)
        except UnreadableImage:
            same.append(False)
    return 2 * sum(same) > len(same)


def refuse_other_images(run: Run, images: Store | None, origin: str, config: Config) -> None:
    """A folder that has moved is the same folder. Once there are embeddings, they tell that by every image's bytes."""
    stored = read_record(run.folder / "shards" / INDEX, "shards")["name"]
    if stored != origin:
        both_folders = images is not None and os.path.isabs(stored or "")
        embedded = part_files(run.folder / "embeddings")
        if not (images and both_folders and (embedded or is_their_origin(run.folder / "shards", images, config.image))):
            raise UserError(
                f"{run.folder} is of other images (--images was {stored}, now {origin}).\nChoose another --out."
            )


def as_trained_on(items: Iterable[Item], config: Config, side: int) -> Iterable[Item]:
    """Training that draws no views sees the pixels that embedding will, so its frozen pass serves for both."""
    if not config.content.source or config.cvae.augment or config.cvae.variation or config.image.fit == "letters":
        return items
    return (item._replace(load=partial(fitted_if_changed, item.load, config.image, side)) for item in items)


def pack(run: Run, images: Store | None, config: Config) -> Path:
    """A run keeps the shards that it began with. Images added later are embedded, but not trained on."""
    shards, origin = run.folder / "shards", images.root if images else "demo"
    if (shards / INDEX).exists():
        refuse_other_images(run, images, origin, config)
        if images is None or any(map(run.started, STAGES)):
            return shards
    elif any(map(run.started, STAGES)):
        raise UserError(f"{run.folder} was trained on other shards: choose another --out")
    if images is None:
        prepare("demo", shards)
    else:
        limit = images_to_pack(config)
        files = sample_files(images, limit)
        if len(files) == limit:
            say(f"Training on a random {limit:,} of the images. All of them will be embedded.")
        side = max(2 * config.image.size, 2 * (config.contrastive.source_size or 0), config.image.least_side)
        packing = Packing(max_side=side, held_out=HELD_OUT, seed=config.seed)
        with store_items(images, Labeller(), shards, files) as items:
            write_shards(as_trained_on(items, config, side), shards, packing, origin, unused=True)
    return shards


def train_and_export(run: Run, config: Config, shards: Path, examples: Examples | None) -> Model:
    from styleprint.training.export.folder import (
        export_run,  # these import torch, so only once the input is known to be good
    )
    from styleprint.training.launch import train_on_all_gpus
    from styleprint.training.stages.steering import steer

    styles = train_on_all_gpus(run, config, str(shards))
    if examples:
        steer(run, examples)
    elif run.steering.exists():
        say(f"{run.folder} stays steered by the examples that it was last given. To undo that: --examples none")
    export_run(run, run.folder / "model")
    model = Model(run.folder / "model")
    model.fastest_style_encoder.remember({} if run.steering.exists() else styles)
    return model


def report(run: Run, collection: Collection, model: Model) -> Survey:
    found = survey(collection, model, Labeller())
    page, table = files = free_names(run, "report", ".html", ".clusters.csv")
    with writing_results(run, files) as temporaries:
        write_report(found, temporaries[0], temporaries[1], table.name)
    print(found.verdict.as_text())
    print(f"Report: {page}")
    if found.decoded.swaps is not None:
        (picture,) = files = free_names(run, "swap", ".png")
        with writing_results(run, files) as (temporary,):
            write_picture(temporary, found.decoded.swaps)
        print(f"Style swaps, in which rows keep their content and columns share a look: {picture}")
    elif is_ours(run, picture := run.folder / "swap.png"):  # of an earlier model, or from before swaps were judged
        picture.unlink()
    return found


def run_everything(
    images: Path | None,
    out: Path,
    recipe: str | None = None,
    overrides: Sequence[str] = (),
    prune: bool = False,
    examples: Path | None = None,
) -> None:
    """`images` is a folder, a zip or Parquet, or None for the demo's glyphs."""
    run, embeddings = Run(out), out / "embeddings"
    run.refuse_foreign()
    refuse_bad_table(examples)
    source = open_images(images) if images else None
    if store := source.store if source else None:
        next(iter(store))  # an empty folder is refused before anything is written
    config = configure(run, store, recipe, overrides)
    with run.holding():
        shards = pack(run, store, config)
        model = train_and_export(
            run, config, shards, examples_in(store or str(shards), examples, config.image) if examples else None
        )
        source = source or ShardSource(str(shards))
        embed_collection(model, source, embeddings, with_content=model.has_content, prune=prune)
        example = report(run, Collection(embeddings), model).shown.paths[0]
    in_folder = images and images / as_name(example)
    say_next("search --embeddings", embeddings, "--query", in_folder if in_folder and in_folder.exists() else example)
