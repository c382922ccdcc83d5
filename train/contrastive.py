"""Stage one: train the content model. Start it with accelerate launch train/contrastive.py."""

from shards.console import run_command
from train.command import train_command

if __name__ == "__main__":
    run_command(lambda: train_command("contrastive", __doc__))
