import json

import numpy as np

from infer.check import check_training
from styleprint.runtime.check import check_embedding
from styleprint.runtime.engines import table
from tests.support import run


def test_check_tries_every_path_that_is_here_with_no_download(tmp_path):
    found = json.loads(run("styleprint", "check", "--json", env={"XDG_CACHE_HOME": str(tmp_path)}).stdout)
    assert found["ok"] is True and not (tmp_path / "styleprint").exists()
    for path in found["paths"]:
        assert (path["agrees"] and path["images_per_second"] > 0) if path["available"] else path["reason"]
    assert {path["name"].split(":")[0] for path in found["paths"] if path["used"]} == {"embedding", "training"}


def test_check_names_an_engine_that_disagrees(monkeypatch):
    plain = next(engine for engine in table.engines_for("cpu", exact=True) if not engine.obstacle())
    wrong = plain._replace(name="wrong", open=lambda *_: lambda batch: np.ones((len(batch["image"]), 128), np.float32))
    monkeypatch.setattr(
        table, "ENGINES", [plain, wrong._replace(exact=False), table.CUDA._replace(obstacle=lambda: "no")]
    )
    right, failed, *_ = check_embedding()
    assert right.used and failed.available and failed.agrees is False and not failed.used


def test_check_reports_training_that_cannot_start(monkeypatch):
    def full(_):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr("styleprint.training.check.Cluster", full)
    (path,) = check_training()
    assert path.available and path.agrees is False and "out of memory" in path.reason
