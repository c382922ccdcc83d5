"""Steering a finished run by examples. It trains nothing, and leaves the run's weights as they are."""

import numpy as np
import torch

from styleprint.base.console import progress, say
from styleprint.base.hashing import digest_of
from styleprint.data.labels.examples import Examples
from styleprint.method.augment.views import to_pixels
from styleprint.method.batch import Batch
from styleprint.method.style.model import Finished, SteeredNetworks, StyleNetworks
from styleprint.method.style.steering import Figures, Steering, fit_steering
from styleprint.training.hardware import fastest_precision
from styleprint.training.runs.checkpoint import load_tensors, save_tensors
from styleprint.training.runs.run import Run
from styleprint.training.stages.style import load_networks
from styleprint.training.sweep import over_chunks

LITTLE = 0.05


def cues_of(networks: StyleNetworks, images: torch.Tensor) -> Batch:
    networks.to(memory_format=torch.channels_last)

    def work(chunk: Batch) -> Batch:
        bar.update(len(chunk["image"]))
        with torch.autocast("cpu", torch.bfloat16, enabled=fastest_precision(images.device) == "bf16"):
            return {name: cue.float() for name, cue in networks.cues(to_pixels(chunk["image"])).items()}

    with progress("reading the examples", len(images)) as bar:
        return over_chunks(work, {"image": images}, images.device)


def steer(run: Run, examples: Examples) -> None:
    """For the run's holder. The same examples are not fitted again, and none at all undo the steering."""
    if not examples.images:
        run.steering.unlink(missing_ok=True)
        return
    images, (styles, codes) = np.stack(examples.images), np.unique(examples.styles, return_inverse=True)
    about = {"examples": digest_of(images.tobytes() + codes.tobytes())}
    stored = load_tensors(run.steering)[1] if run.steering.exists() else {}
    if stored.get("examples") == about["examples"]:
        figures = Figures(*stored["figures"])
    else:
        steering, figures = fit_steering(cues_of(load_networks(run), torch.from_numpy(images)), torch.from_numpy(codes))
        save_tensors(run.steering, steering.state_dict(), about | {"figures": figures})
    say(
        f"Steered by {len(codes):,} examples of {len(styles)} styles. Cross-validated, an example's nearest others have"
        f" its style {figures.steered:.2f} of the time; without the examples {figures.unsteered:.2f},"
        f" and by chance {figures.chance:.2f}."
    )
    if figures.steered < figures.chance + LITTLE:
        say("The model can hardly tell these styles apart. Give more examples, or check their names.")


def with_steering(run: Run, networks: StyleNetworks) -> Finished:
    return SteeredNetworks(networks, Steering(**load_tensors(run.steering)[0])) if run.steering.exists() else networks
