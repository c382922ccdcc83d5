"""The run folder: its layout, and the rule that it only ever goes on with the settings and data it began with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import yaml

from styleprint.base.atomic import locked, sole_writer, temporary_name, write_text
from styleprint.base.console import say
from styleprint.base.errors import UserError
from styleprint.base.ownership import own_record, refuse_foreign
from styleprint.base.records import refuse_changes, write_record
from styleprint.base.release import __version__
from styleprint.data.remote import is_remote, public
from styleprint.method.config import Config
from styleprint.training.runs.recipes import load_config, plain, shipped_names, to_config

StageName = Literal["contrastive", "cvae"]
STAGES: tuple[StageName, ...] = ("contrastive", "cvae")
DEFAULT_RUN = Path("runs/default")
RECORD = "run.json"
FIRST_RELEASE = "0.1.0"  # whose runs do not name it
FREE_KEYS = ("workers", "compile", "memory_mb")
FREE_STAGE_KEYS = ("log_every", "monitor_every", "checkpoint_every", "checkpoint_minutes")


def with_steps(config: Config, stage: StageName, steps: int) -> Config:
    changed: dict[str, Any] = {stage: replace(getattr(config, stage), steps=steps)}
    return replace(config, **changed)


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config_file = folder / "config.yaml"
        self.steering = folder / "cvae" / "steering.safetensors"  # exists once examples have steered it
        self.held = False

    def exists(self) -> bool:
        return (self.folder / RECORD).exists()

    def record(self) -> dict[str, Any]:
        if not self.exists():
            raise UserError(f"there is no run in {self.folder}. Train one with: styleprint train")
        return own_record(self.folder, "run")

    def note(self, **facts: Any) -> None:
        with sole_writer(self.folder / RECORD):
            write_record(self.folder / RECORD, "run", (self.record() if self.exists() else {}) | facts)

    def trained_config(self) -> Config:
        """Anyone may edit config.yaml, so the record has the settings too. Those of release 0.1 have only the file."""
        record = self.record()
        return to_config(record["recipe"]) if "recipe" in record else self.load_recipe(str(self.config_file))

    def config(self) -> Config:
        """The settings that the saved work was made with. It is refused if config.yaml now says otherwise."""
        trained = self.trained_config()
        if any(map(self.started, STAGES)):
            remedy = f"Undo that in {self.config_file}, or train with it into another folder."
            edited = self.load_recipe(str(self.config_file))
            refuse_changes(self.folder, self.binding(trained), self.binding(edited), remedy)
        return trained

    def load_recipe(self, name: str, overrides: Sequence[str] = ()) -> Config:
        """Shipped recipes and defaults change between releases. A run that an earlier one began keeps its own."""
        begun = self.exists() and any(map(self.started, STAGES))
        release = self.record().get("release", FIRST_RELEASE) if begun else __version__
        if name in shipped_names() and release != __version__:
            say(f"Release {release} began {self.folder}, which keeps its settings. Today's {name} needs a new one.")
            name = str(self.config_file)
        return load_config(name, overrides, "white" if release == FIRST_RELEASE else "visible")

    def weights(self, stage: StageName) -> Path:
        """Exists once the stage has finished."""
        return self.folder / stage / "weights.safetensors"

    def checkpoints(self, stage: StageName) -> list[Path]:
        """Oldest first."""
        return sorted((self.folder / stage).glob("checkpoint-*.safetensors"))

    def checkpoint(self, stage: StageName, step: int) -> Path:
        return self.folder / stage / f"checkpoint-{step:09d}.safetensors"

    def tidy(self, stage: StageName) -> None:
        """Remove what a killed save left, and the checkpoints of a finished stage. Only for the run's holder."""
        spent = self.checkpoints(stage) if self.weights(stage).exists() else []
        for file in (*spent, *(self.folder / stage).glob(temporary_name(Path("*.safetensors")).name)):
            file.unlink()

    def started(self, stage: StageName) -> bool:
        return self.weights(stage).exists() or bool(self.checkpoints(stage))

    def refuse_foreign(self) -> None:
        """Refuse a folder that holds anything but a run, or the shards that the front door packs for one."""
        refuse_foreign(self.folder, "run", allowed=("shards",))

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Keep other jobs out. The holder may ask again, and so may the ranks that it hands this object to."""
        if self.held:
            yield
            return
        self.refuse_foreign()
        with locked(self.folder):
            self.held = True
            try:
                yield
            finally:
                self.held = False

    def binding(self, config: Config) -> dict[str, Any]:
        """The settings that the saved work depends on. Those of a stage that saved nothing are still free."""
        values = plain(config)
        for key in FREE_KEYS:
            del values[key]
        for stage in STAGES:
            for key in (*FREE_STAGE_KEYS, *(["steps"] if config.minutes else [])):
                del values[stage][key]
            if not self.started(stage):
                del values[stage]
        if not self.started("cvae"):
            del values["content"]
        return values

    def begin(self, config: Config, shards: str, data: str, demo: bool) -> Config:
        """Store the settings, or check them against the stored ones. Returns them with any budgeted steps."""
        seconds_spent, release = 0.0, __version__
        if self.exists() and any(map(self.started, STAGES)):
            record, stored = self.record(), self.trained_config()
            made, wanted = self.binding(stored) | {"data": record["data"]}, self.binding(config) | {"data": data}
            refuse_changes(
                self.folder, made, wanted, "Go on with the settings and data it had, or choose another folder."
            )
            seconds_spent, release = record["seconds_spent"], record.get("release", FIRST_RELEASE)
            for stage in filter(self.started, STAGES):
                config = with_steps(config, stage, getattr(stored, stage).steps)
        facts = {"data": data, "demo": demo, "seconds_spent": seconds_spent, "release": release}
        self.store(config, shards=self.portable(shards), **facts)
        return config

    def portable(self, shards: str) -> str:
        """A URL without its secrets; a path that holds from any directory, and when the run is moved with it."""
        if is_remote(shards):
            return public(shards)
        path, folder = Path(shards).absolute(), self.folder.absolute()
        return str(path.relative_to(folder) if path.is_relative_to(folder) else path)

    def shards(self) -> str:
        stored: str = self.record()["shards"]
        return stored if is_remote(stored) else str(self.folder / stored)

    def store(self, config: Config, **facts: Any) -> None:
        self.note(**facts, recipe=plain(config))
        write_text(self.config_file, yaml.safe_dump(plain(config), sort_keys=False))
