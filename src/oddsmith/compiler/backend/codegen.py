"""Runs LLVM, from text to object code.

This file is also the script of the process that optimises in the background (see `tiers.py`), so it
imports nothing of oddsmith.
"""

from functools import cache
from typing import Any

import llvmlite.binding as llvm

SPEED = 2
OPTIONS = (
    "-unroll-runtime=false",  # A model's loops are short.
    "-unroll-threshold-default=500",  # Those over an enum or a tuple have long bodies.
    "-disable-lftr",  # Rewriting a loop's test hides that it runs at most so many times.
    "-x86-cmov-converter=false",  # A branch on a die cannot be predicted.
)
_FEW_PASSES = ("sroa", "simplify_cfg")  # for code that may not run long enough to repay more
# Loops over a few dice are unrolled last, and a second round then keeps the dice in registers. In a
# longer text than this, that gains less than it costs.
_WORTH_TWO_ROUNDS = 100_000


@cache
def processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple = llvm.get_process_triple()
    for option in OPTIONS:
        if "x86" not in option or "x86" in triple:
            llvm.set_option("oddsmith", option)
    return triple, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine(speed: int = SPEED) -> Any:
    triple, name, features = processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu=name, features=features, opt=speed, jit=True)


def object_code(text: str, quickly: bool) -> bytes:
    target = target_machine(0 if quickly else SPEED)
    code: bytes = target.emit_object(optimised(text, target, quickly))
    return code


def optimised(text: str, target: Any, quickly: bool = False) -> Any:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=SPEED)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    for _ in range(1 if quickly or len(text) > _WORTH_TWO_ROUNDS else 2):
        builder = llvm.create_pass_builder(target, tuning)
        passes = (
            llvm.create_new_module_pass_manager() if quickly else builder.getModulePassManager()
        )
        for name in _FEW_PASSES if quickly else ():
            getattr(passes, f"add_{name}_pass")()
        passes.run(module, builder)
    return module


def serve(pipe: Any) -> None:
    """In a child process: optimise one module."""
    pipe.send(object_code(pipe.recv(), quickly=False))
    pipe.recv()  # Its parent ends it.
