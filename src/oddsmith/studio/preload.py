"""What the fork server imports once, for all the workers."""

from importlib import import_module

for _module in (
    "api.dice",
    "api.economy",
    "api.simulation",
    "api.solution",
    "compiler.native",
    "studio.model.tasks",
    "studio.serving",
):
    import_module(f"oddsmith.{_module}")
