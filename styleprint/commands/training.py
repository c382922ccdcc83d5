"""The command line that both training stages share."""

from pathlib import Path

from styleprint.base.console import say, say_next
from styleprint.base.errors import UserError
from styleprint.base.ranks import launched_place
from styleprint.commands.program import add_examples_option
from styleprint.commands.recipe_parser import RecipeParser
from styleprint.data.examples import refuse_bad_table
from styleprint.training.runs.run import DEFAULT_RUN, Run, StageName


def train_command(stage: StageName, description: str | None) -> None:
    parser = RecipeParser("train", description)
    parser.add_argument("--shards", help="a packed folder, tars or a URL (the run's own, or else the demo data)")
    parser.add_argument("--run", type=Path, default=DEFAULT_RUN, help="the output folder (%(default)s)")
    if stage == "cvae":
        add_examples_option(parser)
    arguments, overrides = parser.parse_known_args()
    run = Run(arguments.run)
    resumed = run.config_file.exists() and run.exists()
    config = run.load_recipe(arguments.config or (str(run.config_file) if resumed else "demo"), overrides)
    first_rank = launched_place().rank == 0
    if first_rank and not resumed:
        if not arguments.config:
            say("No --config given: using the demo recipe.")
        if not arguments.shards:
            say("No --shards given: using the demo data.")
    if stage == "contrastive" and config.content.source:
        raise UserError(f"this recipe takes its content from {config.content.source}: go straight to styleprint train")

    refuse_bad_table(table := vars(arguments).get("examples"))

    # This imports torch, so only once the arguments are known to be good.
    from styleprint.training.stages.sequence import train_through

    train_through(stage, run, config, arguments.shards, table)
    if first_rank:
        following = "train" if stage == "contrastive" else "export"
        say_next(following, *([] if run.folder == DEFAULT_RUN else ["--run", run.folder]))
