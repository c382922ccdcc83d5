"""Stage two: train the style model, after stage one if the run has no content model yet."""

from shards.console import run_command
from train.command import train_command

if __name__ == "__main__":
    run_command(lambda: train_command("cvae", __doc__))
