import json
import shutil
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
import torch

from styleprint import StyleModel, UserError
from styleprint.images.pictures import read_pictures
from styleprint.runtime.general.weights import GRAPH, SHIPPED, vgg_weights
from styleprint.training.export.general import SPEC, general_graph
from tests.support import refusal, run


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A local Hub whose weights file has a gap that must not be fetched, and an empty cache."""
    header, data = {}, bytearray(10**6)
    for name, array in vgg_weights().items():
        header[f"features.{name}"] = {"data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    file, sent = bytearray(struct.pack("<Q", len(text := json.dumps(header).encode())) + text + data), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            sent.append(last + 1 - first)
            self.send_response(206)
            self.send_header("Content-Length", str(sent[-1]))
            self.end_headers()
            self.wfile.write(file[first : last + 1])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield file, sent
        http.shutdown()


def test_first_use_fetches_just_the_tensors_and_later_use_nothing(hub, pictures):
    vectors = StyleModel.load("general").embed(pictures / "0_0_000.png")
    assert 2_200_000 < sum(hub[1]) < 2_300_000
    hub[1].clear()
    assert np.array_equal(StyleModel.load("general").embed(pictures / "0_0_000.png"), vectors) and not hub[1]


def test_other_weights_are_refused_and_not_kept(hub):
    hub[0][-1] ^= 1
    with pytest.raises(UserError, match="published weights"):
        StyleModel.load("general")
    hub[0][-1] ^= 1
    assert StyleModel.load("general").style_dim == 128


def test_the_package_holds_none_of_vggs_weights():
    shipped = (SHIPPED / GRAPH).read_bytes()
    assert sum(node.op_type == "Conv" for node in onnx.load_from_string(shipped).graph.node) == 5
    assert len(shipped) < 200_000 and not any(array.tobytes()[:64] in shipped for array in vgg_weights().values())


@torch.no_grad()
def test_the_shipped_graph_is_todays_method_and_needs_no_torch(pictures, tmp_path):
    files = sorted(pictures.iterdir())[::72]
    program = "import sys, styleprint; print(styleprint.StyleModel.load('general').embed(sys.argv[1:]).tolist())"
    program += "; assert 'torch' not in sys.modules"
    found = json.loads(subprocess.check_output([sys.executable, "-c", program, *files]))
    assert np.abs(general_graph(SHIPPED)(torch.from_numpy(read_pictures(files, SPEC))).numpy() - found).max() < 1e-3


def test_it_embeds_searches_and_reports_even_with_another_cache(pictures, tmp_path):
    (images := tmp_path / "images").mkdir()
    for file in sorted(pictures.iterdir())[::6]:
        shutil.copy(file, images)
    assert "--model general" in refusal("infer.embed", "--images", images, cwd=tmp_path)
    assert "no content vectors" in refusal(
        "infer.embed", "--images", images, "--model=general", "--with-content", cwd=tmp_path
    )
    run("infer.embed", "--images", images, "--model", "general", cwd=tmp_path)
    manifest = tmp_path / "embeddings/_manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"model_folder": "../someone/else"}))
    hits = json.loads(run("infer.search", "--query", pictures / "4_0_004.png", "--k", 3, "--json", cwd=tmp_path).stdout)
    assert [hit["path"][0] for hit in hits] == ["4"] * 3
    assert "no content vectors" in run("infer.report", cwd=tmp_path).stdout and (tmp_path / "report.html").exists()
    with pytest.raises(UserError, match="general has no"):
        StyleModel.load("general").transfer(pictures / "4_0_004.png", pictures / "4_0_004.png")
