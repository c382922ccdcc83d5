import argparse
from pathlib import Path

import pytest
import torch
import torchvision

from styleprint.base.errors import UserError
from styleprint.method.config import Content
from styleprint.training.runs.run import Run
from styleprint.training.stages.content import open_content


def source(name, size=None):
    return open_content(Content(source=str(name), size=size), Run(Path("unused")))


def test_a_moco_checkpoint_gives_torchvisions_features(tmp_path):
    resnet = torchvision.models.resnet50().eval()
    resnet.fc = torch.nn.Sequential(torch.nn.Linear(2048, 8), torch.nn.ReLU(), torch.nn.Linear(8, 4))
    weights = {f"module.encoder_q.{name}": tensor for name, tensor in resnet.state_dict().items()}
    torch.save({"epoch": 200, "arch": "resnet50", "state_dict": weights}, tmp_path / "moco_v2.pth.tar")
    resnet.fc, pixels = torch.nn.Identity(), torch.rand(2, 3, 64, 64)
    expected = resnet(torchvision.transforms.functional.normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    assert torch.allclose(source(tmp_path / "moco_v2.pth.tar", 64)(pixels), expected, rtol=1e-3, atol=1e-3)


def test_a_checkpoint_that_needs_unpickling_is_refused(tmp_path):
    torch.save({"state_dict": argparse.Namespace()}, tmp_path / "odd.pth")
    with pytest.raises(UserError, match="plain tensors"):
        source(tmp_path / "odd.pth")


def test_another_runs_content_model_takes_other_sizes_and_colours(trained):
    content = source(trained[0]).train()
    assert content(torch.rand(3, 3, 64, 64)).shape == (3, content.width)
    assert not any(module.training for module in content.modules())


@pytest.mark.parametrize("name", ["nowhere", "timm:no_such_model"])
def test_a_missing_source_is_named(name):
    with pytest.raises(UserError, match=name):
        source(name)
