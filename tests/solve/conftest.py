import sys

import pytest

from oddsmith.cli.main import main


@pytest.fixture
def command(monkeypatch, capsys):
    def command(*words):
        monkeypatch.setattr(sys, "argv", ["oddsmith", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return command
