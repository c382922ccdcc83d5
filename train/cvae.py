"""Stage two: train the style model, after stage one if the run has no content model yet."""

from styleprint.commands.program import run_command
from styleprint.commands.training import train_command

if __name__ == "__main__":
    run_command(lambda: train_command("cvae", __doc__))
