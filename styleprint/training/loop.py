"""The one training loop, for both stages."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from styleprint.base.console import progress
from styleprint.base.errors import UserError
from styleprint.base.hashing import stable_hash
from styleprint.images.reader import Pixels
from styleprint.method.batch import Batch, Tensors, under
from styleprint.method.config import Config, Stage
from styleprint.method.objectives.objective import Objective
from styleprint.runtime.trial import Remembered
from styleprint.training.board import Board
from styleprint.training.budget import pace, worth_compiling
from styleprint.training.cluster import Cluster
from styleprint.training.data.feed import Feed, Position
from styleprint.training.optimisers import rate_factor, set_rate
from styleprint.training.runs.checkpoint import load_tensors, restore_optimiser, save_tensors, training_state
from styleprint.training.runs.run import Run, StageName, with_steps
from styleprint.training.step import Step

CHECKPOINTS_KEPT = 2
PACING_RATE = 0.01  # share of the peak rate for the steps that are timed, before the schedule's length is known

type Monitor = Callable[[], tuple[dict[str, float], dict[str, Pixels]]]


class Terminated(UserError):
    """The job was told to stop, and saved first."""


@dataclass(frozen=True)
class Job:
    run: Run
    name: StageName
    config: Config
    settings: Stage
    objective: Objective
    feed: Feed
    monitor: Monitor | None  # on the first rank
    also_kept: Tensors = field(default_factory=dict)  # with the final weights
    styles: Callable[[], Remembered] = dict  # of its images, once it is trained, if they cost next to nothing


class Window:
    """Totals since the last log. They stay on the device, so only reading them waits for it."""

    def __init__(self) -> None:
        self.totals: Tensor | float = 0.0
        self.steps = 0
        self.waited = 0.0
        self.began = time.monotonic()


class Loop:
    def __init__(self, job: Job, cluster: Cluster, deadline: float | None = None) -> None:
        """With a `deadline` on the monotonic clock, a new stage takes as many steps as fit before it."""
        self.job, self.cluster, self.deadline = job, cluster, deadline
        self.settings = job.settings
        self.steps = self.settings.steps
        self.done, self.position = 0, Position()
        self.paced = 0  # steps that were timed before the schedule began
        self.optimise = Step(job.objective, cluster, worth_compiling(job.config, job.settings, cluster))
        self.window = Window()
        self.board: Board | None = None
        self.scores: dict[str, float] = {}

    def train(self) -> dict[str, float]:
        """Train to the end and save the weights. Returns the last held-out scores."""
        job, cluster = self.job, self.cluster
        self.resume()
        job.objective.train()
        with ExitStack() as stack:
            stack.enter_context(cluster.deferring_termination())
            batches = stack.enter_context(closing(job.feed.batches(self.position)))
            if cluster.main:
                self.board = stack.enter_context(closing(Board(job.run.folder / "tensorboard", job.name, self.done)))
            if self.deadline and not self.done:
                self.set_steps(batches, self.deadline)
            bar = stack.enter_context(
                progress(job.name, self.steps, "step", initial=self.done, disable=not cluster.main)
            )
            self.saved_at = time.monotonic()
            while self.done < self.steps:
                self.advance(batches, rate_factor(self.done - self.paced, self.steps - self.paced))
                bar.update()
                self.attend()
        self.finish()
        return self.scores

    def advance(self, batches: Iterator[Batch], factor: float) -> None:
        asked = time.monotonic()
        batch = next(batches)
        self.window.waited += time.monotonic() - asked
        # Randomness is a function of the step, so a checkpoint needs no generator state.
        self.cluster.generator.manual_seed(
            stable_hash(self.job.config.seed, self.job.name, self.done, self.cluster.rank)
        )
        self.rate = factor * self.job.objective.optimisation.learning_rate
        set_rate(self.optimise.optimiser, self.rate)
        self.window.totals = self.window.totals + self.optimise(batch)
        self.window.steps += 1
        self.done += 1
        self.position = self.position._replace(batches=self.position.batches + 1)

    def set_steps(self, batches: Iterator[Batch], deadline: float) -> None:
        job = self.job
        further = pace(lambda: self.advance(batches, PACING_RATE), deadline, self.settings.most_steps, self.cluster)
        self.paced, self.steps = self.done, self.done + further
        self.cluster.on_main(lambda: job.run.store(with_steps(job.run.trained_config(), job.name, self.steps)))
        self.cluster.say(f"The time budget allows {self.steps:,} {job.name} steps.")

    def attend(self) -> None:
        """What is due between steps."""
        settings, last = self.settings, self.done == self.steps
        overdue = time.monotonic() - self.saved_at > settings.checkpoint_minutes * 60
        stop, overdue = map(bool, self.cluster.combine(self.cluster.terminated, overdue))
        stop = stop and not last
        save = stop or (not last and (overdue or self.done % settings.checkpoint_every == 0))
        monitor = not stop and (last or self.done % settings.monitor_every == 0)
        if save or monitor or self.done % settings.log_every == 0:
            self.log()
            if save:
                self.cluster.on_main(self.save)
                self.saved_at = time.monotonic()
            if stop:
                raise Terminated(f"stopped after saving {self.job.name} step {self.done:,}. The same command resumes.")
            if monitor:
                self.cluster.on_main(self.monitor)
            self.window = Window()

    def log(self) -> None:
        window, cluster = self.window, self.cluster
        totals = torch.as_tensor(window.totals).tolist()
        seconds = time.monotonic() - window.began
        *means, waited, unreadable = cluster.mean(*totals, window.waited, self.job.feed.unreadable)
        values = {name: total / window.steps for name, total in zip(self.optimise.names, means, strict=True)}
        if not math.isfinite(values["loss"]):
            raise self.diverged("loss")
        values |= {
            "learning_rate": self.rate,
            "images_per_second": window.steps * self.settings.batch_size / seconds,
            "data_wait_share": waited / seconds,
            "unreadable_images": unreadable * cluster.world,
        }
        if self.board:
            self.board.write(self.done, values)

    def diverged(self, what: str) -> UserError:
        name = self.job.name
        return UserError(
            f"the {name} {what} turned NaN or infinite by step {self.done:,}; earlier checkpoints are intact.\n"
            f"Try a lower --{name}.learning_rate or --precision fp32, in a new run."
        )

    def monitor(self) -> None:
        if self.job.monitor and self.board:
            self.check_weights()
            self.job.objective.eval()
            self.scores, pictures = self.job.monitor()
            self.job.objective.train()
            self.board.write(self.done, self.scores, pictures)

    def check_weights(self) -> None:
        if not all(tensor.isfinite().all() for tensor in self.job.objective.state_dict().values()):
            raise self.diverged("weights")

    def save(self) -> None:
        self.check_weights()
        job = self.job
        about = {
            "step": self.done,
            "paced": self.paced,
            "position": self.position,
            "layout": job.feed.layout,
            "scaler": self.optimise.scaler.state_dict(),
        }
        state = training_state(job.objective, self.optimise.optimiser)
        save_tensors(job.run.checkpoint(job.name, self.done), state, about)
        for old in job.run.checkpoints(job.name)[:-CHECKPOINTS_KEPT]:
            old.unlink()

    def resume(self) -> None:
        job = self.job
        checkpoints = self.cluster.on_main(lambda: job.run.checkpoints(job.name))
        if not checkpoints:
            return
        tensors, about = load_tensors(checkpoints[-1])
        job.objective.load_state_dict(under("model/", tensors))
        restore_optimiser(self.optimise.optimiser, tensors)
        if about["scaler"]:
            self.optimise.scaler.load_state_dict(about["scaler"])
        self.done, self.paced, self.position = about["step"], about["paced"], Position(*about["position"])
        self.cluster.say(f"Resuming {job.name} from step {self.done:,}.")
        if about["layout"] != job.feed.layout:
            passed = self.position.batches * self.settings.batch_size // job.feed.count
            self.position = Position(self.position.epoch + passed)
            self.cluster.say(f"It ran on {about['layout']}, now on {job.feed.layout}: the data epoch starts again.")

    def finish(self) -> None:
        job, cluster = self.job, self.cluster
        if not cluster.weights_agree(job.objective):
            raise UserError(f"the ranks' {job.name} weights differ, so they were not saved. Check the interconnect.")
        if cluster.world > 1:
            cluster.say(f"All {cluster.world} ranks hold equal {job.name} weights.")

        def save_weights() -> None:
            self.check_weights()
            about: dict[str, Any] = {"steps": self.done, "scores": self.scores, **job.objective.about()}
            # A model's identity is this file's digest, which must differ if equal weights read images differently.
            about["recipe"] = job.run.binding(job.config)
            save_tensors(job.run.weights(job.name), job.objective.kept() | job.also_kept, about)
            job.run.tidy(job.name)

        cluster.on_main(save_weights)
