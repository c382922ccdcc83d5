import pytest

from styleprint.base.errors import UserError
from styleprint.commands.program import Parser, add_label_arguments


def parse(line):
    parser = Parser("pack", None)
    parser.add_argument("--seed", type=int, default=0)
    add_label_arguments(parser)
    return parser.parse_args(line.split())


@pytest.mark.parametrize("line", ["--seed 0 --seed 1", "--labels a.csv --labels=b.csv"])
def test_an_option_with_two_values_is_refused(line):
    with pytest.raises(UserError, match=f"{line.split()[0]}: given more than once"):
        parse(line)


def test_an_option_may_repeat_its_value():
    assert parse("--seed 1 --seed 1").seed == 1
