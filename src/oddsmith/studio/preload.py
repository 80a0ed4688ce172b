"""What the fork server imports once, for all the workers."""

import gc
from importlib import import_module

for _module in (
    "analyses.dice.api",
    "analyses.economy.api",
    "analyses.run.api",
    "analyses.solve.api",
    "compiler.native",
    "studio.model.tasks",
    "studio.serving",
):
    import_module(f"oddsmith.{_module}")

gc.freeze()  # A worker's collections then leave all this alone, and copy none of its memory.
