"""The run folder: its layout, and the rule that it only ever goes on with the settings and data it began with."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import yaml

from styleprint.base.atomic import refuse_foreign, write_text
from styleprint.base.errors import UserError
from styleprint.base.records import read_record, refuse_changes, write_record
from styleprint.data.remote import is_remote, public
from styleprint.method.config import Config
from styleprint.training.recipes import load_config, plain
from styleprint.training.upgrades import reading_kept

StageName = Literal["contrastive", "cvae"]
STAGES: tuple[StageName, ...] = ("contrastive", "cvae")
DEFAULT_RUN = Path("runs/default")
RECORD = "run.json"
FREE_KEYS = ("workers", "compile", "memory_mb")
FREE_STAGE_KEYS = ("log_every", "monitor_every", "checkpoint_every", "checkpoint_minutes")


def with_steps(config: Config, stage: StageName, steps: int) -> Config:
    changed: dict[str, Any] = {stage: replace(getattr(config, stage), steps=steps)}
    return replace(config, **changed)


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config_file = folder / "config.yaml"

    def exists(self) -> bool:
        return (self.folder / RECORD).exists()

    def record(self) -> dict[str, Any]:
        if not self.exists():
            raise UserError(f"there is no run in {self.folder}. Train one with: styleprint train")
        return read_record(self.folder / RECORD, "run")

    def config(self) -> Config:
        return load_config(str(self.config_file))

    def weights(self, stage: StageName) -> Path:
        """Exists once the stage has finished."""
        return self.folder / stage / "weights.safetensors"

    def checkpoints(self, stage: StageName) -> list[Path]:
        """Oldest first."""
        return sorted((self.folder / stage).glob("checkpoint-*.safetensors"))

    def checkpoint(self, stage: StageName, step: int) -> Path:
        return self.folder / stage / f"checkpoint-{step:09d}.safetensors"

    def started(self, stage: StageName) -> bool:
        return self.weights(stage).exists() or bool(self.checkpoints(stage))

    def claim(self) -> None:
        """Refuse a folder that holds anything but a run, or the shards that the front door packs for one."""
        refuse_foreign(self.folder, RECORD, allowed=("shards",))

    def binding(self, config: Config, data: str) -> dict[str, Any]:
        """The settings that the saved work depends on. Those of a stage that saved nothing are still free."""
        values: dict[str, Any] = plain(config) | {"data": data}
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
        seconds_spent = 0.0
        if self.exists() and any(map(self.started, STAGES)):
            record, stored = self.record(), self.config()
            config = replace(config, image=reading_kept(stored.image, config.image))
            remedy = "Choose another run folder, or delete this one."
            refuse_changes(self.folder, self.binding(stored, record["data"]), self.binding(config, data), remedy)
            seconds_spent = record["seconds_spent"]
            for stage in filter(self.started, STAGES):
                config = with_steps(config, stage, getattr(stored, stage).steps)
        record = {"shards": self.portable(shards), "data": data, "demo": demo, "seconds_spent": seconds_spent}
        write_record(self.folder / RECORD, "run", record)
        self.store(config)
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

    def store(self, config: Config) -> None:
        write_text(self.config_file, yaml.safe_dump(plain(config), sort_keys=False))

    def note_seconds_spent(self, seconds: float) -> None:
        """How much of the `minutes` budget stage one took."""
        write_record(self.folder / RECORD, "run", self.record() | {"seconds_spent": seconds})
