"""Score a model on labelled, held-out shards, beside chance and beside raw pixels."""

import json
from typing import TYPE_CHECKING, Any

from styleprint.base.console import say, say_next
from styleprint.commands.options import add_model_options
from styleprint.commands.program import Parser, run_command
from styleprint.data.remote import public
from styleprint.runtime.model import Model

if TYPE_CHECKING:
    from styleprint.analysis.labelled.evaluation import Evaluation

COLUMNS = ("model", "pixels", "chance")
LOWER_IS_BETTER = ("content_match", "linear_probe", "mlp_probe")


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """The model's scores at the top; `style_match` is that of the first style label."""
    columns = [{name: values[column] for name, values in evaluation.scores.items()} for column in COLUMNS]
    for scores in columns:
        if matches := [value for name, value in scores.items() if name.startswith("style_match/")]:
            scores["style_match"] = matches[0]
    return {**columns[0], "pixels": columns[1], "chance": columns[2], **evaluation.about}


def as_table(evaluation: Evaluation) -> str:
    width = max(map(len, evaluation.scores))
    lines = [f"{'':{width}}  {'  '.join(f'{column:>6}' for column in COLUMNS)}  better"]
    for name, values in evaluation.scores.items():
        figures = "  ".join(f"{values[column]:6.3f}" for column in COLUMNS)
        lines.append(f"{name:{width}}  {figures}  {'lower' if name in LOWER_IS_BETTER else 'higher'}")
    return "\n".join(lines)


def main() -> None:
    parser = Parser("evaluate", __doc__)
    parser.add_argument("--shards", required=True, help="a packed folder, tars or a URL")
    parser.add_argument("--content-label", metavar="L", help="what an image shows (the shards' first label)")
    parser.add_argument("--style-label", metavar="L", action="append", help="how it looks; repeatable (all others)")
    parser.add_argument("--split", choices=("train", "val", "test"), help="(test if there is one, else val)")
    parser.add_argument("--json", action="store_true", help="print one object")
    add_model_options(parser)
    arguments = parser.parse_args()
    model = Model(arguments.model, arguments.device)

    from styleprint.analysis.labelled.evaluation import evaluate  # scikit-learn takes a second to import

    styles = tuple(arguments.style_label or ())
    evaluation = evaluate(model, arguments.shards, arguments.content_label, styles, arguments.split)
    say("Scored {images:,} of {of:,} {split} images, with {content_label} as their content.".format(**evaluation.about))
    print(json.dumps(as_json(evaluation)) if arguments.json else as_table(evaluation))
    say_next("embed --shards", public(arguments.shards), "--model", arguments.model)


if __name__ == "__main__":
    run_command(main)
