"""Checks a command that is not run against the real command line."""

import fnmatch
import re

from manual.pages import ROOT
from typer.main import get_command

from oddsmith.cli.main import command_line


def check_words(text, place):
    """For a synopsis, a command, or flags alone. Other text passes."""
    first, *words = text.split() or [""]
    if first == "make" and words:
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
        assert words[0] in targets, f"{place}: the Makefile has no target {words[0]}"
    elif first == "oddsmith" or first.startswith("--"):
        known = _flags(
            _command(words, place) if first == "oddsmith" else get_command(command_line())
        )
        for flag in re.findall(r"(?<![\w-])--[a-z][\w-]*…?", text):
            assert fnmatch.filter(known, flag.replace("…", "*")), (
                f"{place}: `{text}` has the unknown flag {flag}"
            )


def _command(words, place):
    command = get_command(command_line())
    if words and words[0].isalpha() and words[0].islower():
        assert words[0] in command.commands, f"{place}: there is no `oddsmith {words[0]}`"
        command = command.commands[words[0]]
        if (parts := getattr(command, "commands", None)) and len(words) > 1:
            command = parts.get(words[1], parts["price"])
    return command


def _flags(command):
    found = {"--help", *(flag for each in command.params for flag in each.opts)}
    return found.union(*map(_flags, getattr(command, "commands", {}).values()))
