import platform
import re

import numpy as np
from typer.testing import CliRunner

from oddsmith.cli.main import command_line


def test_the_version_names_all_that_a_cluster_compares():
    shown = CliRunner().invoke(command_line(), ["--version"])
    assert shown.exit_code == 0
    ours, python, numpy = shown.output.strip().split(", ")
    assert re.fullmatch(r"oddsmith [\d.]+\+[0-9a-f]{10}", ours)
    assert (python, numpy) == (f"Python {platform.python_version()}", f"NumPy {np.__version__}")
