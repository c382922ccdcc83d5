import pytest

from styleprint.runtime.engines import nvidia, onnx_runtime, table


@pytest.fixture
def card(monkeypatch):
    """The driver reports a card, which no library can use."""
    if nvidia.cards():
        pytest.skip("needs a machine without a GPU")
    monkeypatch.setattr(nvidia, "cards", lambda: (nvidia.Card("Tesla P100", "6.0", 6 << 30, "12.2"),))


@pytest.fixture
def pretend_gpu(card, monkeypatch):
    """CUDA's engines run on the CPU. Call the fixture to put `change(session, batch)` in the place of a run."""

    def pretend(change=lambda session, batch: session(batch)):
        def open_changed(path, shapes):
            session = onnx_runtime.open_on_cpu(path, shapes)
            return lambda batch: change(session, batch)

        engines = [
            e._replace(open=open_changed, obstacle=lambda: None) if e.device == "cuda" else e for e in table.ENGINES
        ]
        monkeypatch.setattr(table, "ENGINES", engines)

    monkeypatch.setattr(table, "CUDA_PIXELS", 2**18)
    pretend()
    return pretend
