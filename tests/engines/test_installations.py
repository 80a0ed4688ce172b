"""What differs from one installation of Python, or of oddsmith, to another."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith
from oddsmith.engines.edition import digest_of_code

AS_UNDER_HOMEBREW = """
import random, sys, sysconfig
get_path = sysconfig.get_path
sysconfig.get_path = lambda name: sys.argv[1] if name == "stdlib" else get_path(name)
from oddsmith.engines.models.user_code import is_users
print(is_users(random.__file__), is_users(sys.argv[1] + "-games/pig.py"))
"""
AS_ON_MACOS = """
import asyncio, os, sys, sysconfig
import llvmlite.binding, numpy, platformdirs, psutil
sysconfig.get_config_vars()  # All these must see the real system.
sys.platform = "darwin"
def fork():
    raise AssertionError("forked")
os.fork = fork
import oddsmith
from oddsmith.studio import worker
print(oddsmith.simulate(sys.argv[1], trials=2, engine="python", threads=1)["value"].mean)
print(worker._context.get_start_method())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a symlink needs special rights")
def test_a_standard_library_behind_a_symlink_is_not_the_designers(tmp_path):
    link = tmp_path / "python"
    link.symlink_to(Path(os.__file__).parent)
    command = [sys.executable, "-c", AS_UNDER_HOMEBREW, str(link)]
    assert subprocess.check_output(command, text=True).split() == ["False", "True"]


def test_workers_are_not_forked_on_macos(tmp_path):
    model = tmp_path / "game.py"
    model.write_text("def game():\n    return 7\n")
    command = [sys.executable, "-c", AS_ON_MACOS, str(model)]
    assert subprocess.check_output(command, text=True).split() == ["7.0", "spawn"]


def test_the_hash_of_the_code_follows_edits_but_not_places_or_line_endings(tmp_path):
    def digest(folder, text):
        (tmp_path / folder / "rules").mkdir(parents=True)
        (tmp_path / folder / "rules" / "dice.py").write_bytes(text)
        return digest_of_code(tmp_path / folder)

    assert digest("here", b"SIDES = 6\n") == digest("there", b"SIDES = 6\r\n")
    assert digest_of_code(tmp_path / "here") != digest("edited", b"SIDES = 8\n")


def test_no_message_sends_people_to_an_index_that_we_are_not_on():
    for path in Path(oddsmith.__file__).parent.rglob("*.py"):
        text = path.read_text(encoding="utf-8").replace('"', "").replace("'", "")
        assert "pip install oddsmith" not in text, path
