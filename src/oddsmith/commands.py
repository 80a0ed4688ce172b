"""A command as it is typed."""

import os
import shlex
import subprocess
from collections.abc import Sequence


def command_text(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
