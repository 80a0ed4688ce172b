import pytest
from scripts import write_model

from oddsmith import simulate
from oddsmith.engines.models.parameters import Typed


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, target="", trials=1500, **params):
        path = write_model(tmp_path, "import random\n" + source)
        given = {name: Typed(value) for name, value in params.items()}
        return simulate(f"{path}{target}", given, trials=trials, engine="python", threads=1)

    return run
