"""Stage one: train the content model."""

from styleprint.commands.program import run_command
from styleprint.commands.training import train_command

if __name__ == "__main__":
    run_command(lambda: train_command("contrastive", __doc__))
