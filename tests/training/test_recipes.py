import pytest

from styleprint.base.errors import UserError
from styleprint.training.runs.recipes import load_config, shipped_names
from tests.support import refusal, write


def test_the_shipped_recipes_load():
    paper = [f"paper/{name}" for name in ("daiso100", "fonts", "imagenette", "mnist")]
    assert [name for name in shipped_names() if load_config(name)] == [
        "demo",
        "glyphs",
        "handwriting",
        "imagenet",
        *paper,
        "photos",
        "viewpoint",
        "writers",
    ]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("mnist", ("resnet18", 0.1, 1e-2, 32)),
        ("fonts", ("resnet18", 0.1, 1e-3, 32)),
        ("imagenette", ("resnet50", 1, 1e-2, 128)),
        ("daiso100", ("resnet50", 1, 1e-3, 128)),
    ],
)
def test_the_paper_recipes_carry_table_1_and_none_of_our_terms(name, row):
    config = load_config(f"paper/{name}")
    cvae = config.cvae
    assert (cvae.network, cvae.kl_weight, cvae.mine_weight, cvae.style_dim) == row
    assert (config.contrastive.method, config.contrastive.network, cvae.augment) == ("moco", row[0], True)
    assert not any((cvae.neighbourhood, cvae.hsic_weight, cvae.emphasis, cvae.anchor.descriptor, cvae.error_values))


def test_overrides_win_over_a_file_as_an_editor_saves_it(tmp_path):
    file = write(
        tmp_path / "mine.yaml", "seed: 3\r\ncvae:\r\n  learning_rate: 1e-4\r\n  steps: 5\r\n".encode("utf-8-sig")
    )
    config = load_config(str(file), ["--cvae.steps", "7", "--augment.groups=[colour]"])
    assert (config.seed, config.cvae.learning_rate, config.cvae.steps, config.augment.groups) == (
        3,
        1e-4,
        7,
        ["colour"],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cvae: {stpes: 3}", "stpes"),
        ("sed: 1", "sed"),
        ("cvae: {steps: 0}", "steps"),
        ("a: [", "YAML"),
        ("- 1", "keys"),
        ("cvae: {steps: 3}\nseed: 1\ncvae: {bank: 9}", "cvae twice, in lines 1 and 3"),
        ("cvae:\n  anchor:\n    weight: 1\n    weight: 2", "cvae.anchor.weight twice"),
        ("cvae: {steps: 3}\ncvae.steps: 4", "cvae.steps twice"),
        ("seed:", "seed has no value"),
        ("image:\n  size:", "image.size has no value"),
        ("cvae:\n  anchor:\n    weight: ~", "cvae.anchor.weight has no value"),
        ("1: 2", "1"),
    ],
)
def test_a_bad_recipe_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        load_config(str(write(tmp_path / "mine.yaml", text.encode())))


def test_an_unknown_key_on_the_command_line_is_refused_before_anything_is_written(tmp_path):
    assert "cvae.stpes" in refusal("train.cvae", "--cvae.stpes", 3, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_empty_blocks_dotted_keys_and_any_encoding_have_their_evident_meaning(tmp_path, encoding):
    text = "# Größe\ncvae.bank: 9\naugment:\nminutes:\ncvae:\n  steps: 5\n  anchor:\n    # weight: 1\n"
    plain = write(tmp_path / "plain.yaml", b"cvae: {steps: 5, bank: 9}")
    assert load_config(str(write(tmp_path / "mine.yaml", text.encode(encoding)))) == load_config(str(plain))


@pytest.mark.parametrize("override", ["--seed=null", "--image.size=", "--cvae=null", "--cvae.anchor="])
def test_an_override_without_a_value_is_refused(override):
    with pytest.raises(UserError, match=override[2:].partition("=")[0]):
        load_config("demo", [override])
