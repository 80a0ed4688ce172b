"""From LLVM text to code that can be called, by way of a cache on disk.

The key is the text itself, which holds every constant that the code depends on. Whatever else a
model captured is data, laid out afresh for each run.
"""

import ctypes
import hashlib
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from oddsmith.compiler.backend import windows
from oddsmith.files import cache_folder, evict, read_cached, write_cached

_SPEED = 2
_OPTIONS = (
    "-unroll-runtime=false",  # A model's loops are short.
    "-x86-cmov-converter=false",  # A branch on a die cannot be predicted.
)
_FEW_PASSES = ("sroa", "simplify_cfg")  # for code that may not run long enough to repay more
_MOST_FILES = 2000


class MachineCode:
    def __init__(self, text: str | Callable[[], str], key: str = "", quickly: bool = False) -> None:
        """A function that writes the text is only called if `key` is not in the cache."""
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code(text, key, quickly)))
        self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))

    def function(self, name: str, arguments: int) -> Any:
        """Calling it releases the GIL."""
        function: Any = ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + arguments))(self.address(name))
        function.owner = self  # The code is unmapped when its engine goes.
        return function


@cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if sys.platform == "win32":
        windows.bind_maths()
    triple = llvm.get_process_triple()
    for option in _OPTIONS:
        if "x86" not in option or "x86" in triple:
            llvm.set_option("oddsmith", option)
    return triple, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target(speed: int = _SPEED) -> Any:
    triple, name, features = _processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu=name, features=features, opt=speed, jit=True)


def _object_code(text: str | Callable[[], str], key: str, quickly: bool) -> bytes:
    key = repr((key or text, llvmlite.__version__, _processor(), _SPEED, _OPTIONS, quickly))
    path = cache_folder() / "code" / hashlib.sha256(key.encode()).hexdigest()
    if stored := read_cached(path):
        return stored
    target = _target(0 if quickly else _SPEED)
    code: bytes = target.emit_object(optimised(text() if callable(text) else text, target, quickly))
    write_cached(path, code)
    evict(path.parent, count=_MOST_FILES)
    return code


def optimised(text: str, target: Any, quickly: bool = False) -> Any:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=_SPEED)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    builder = llvm.create_pass_builder(target, tuning)
    passes = llvm.create_new_module_pass_manager() if quickly else builder.getModulePassManager()
    for name in _FEW_PASSES if quickly else ():
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, builder)
    return module
