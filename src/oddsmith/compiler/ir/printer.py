"""Prints the IR as text, for debugging and for the cases in `tests/compiler/ir`."""

from collections import defaultdict
from itertools import count

from oddsmith.compiler.contract import Stop
from oddsmith.compiler.ir.model import (
    CallInfo,
    DecisionInfo,
    FuncIR,
    HostCall,
    Register,
    Root,
    Slot,
    Word,
)
from oddsmith.compiler.ir.types import Heap


def format_function(function: FuncIR) -> str:
    numbers: dict[Register, int] = defaultdict(count().__next__)
    labels = {block: f"L{number}" for number, block in enumerate(function.blocks)}

    def listed(words: tuple[Word, ...]) -> str:
        return ", ".join(
            f"{'p' if w.pointer else 'r'}{numbers[w]}" if isinstance(w, Register) else str(w)
            for w in words
        )

    lines = [f"def {function.name}({listed(function.parameters)}):"]
    for block in function.blocks:
        lines.append(f"{labels[block]}:")
        for instruction in block.instructions:
            parts = [
                f"{listed(instruction.results)} =" if instruction.results else "",
                instruction.op.mnemonic,
                _format_detail(instruction.detail),
                listed(instruction.operands),
                *(labels[target] for target in instruction.targets),
            ]
            lines.append("    " + " ".join(filter(None, parts)))
    return "\n".join(lines)


def _format_detail(detail: object) -> str:
    match detail:
        case None | DecisionInfo() | dict():
            return ""
        case Stop(_, what, _):
            return f"<{what}>"
        case Heap():
            return detail.cls.__name__
        case Slot(heap, field, word):
            return f"{heap.cls.__name__}.{field}" + (f".{word}" if word else "")
        case CallInfo(function, _):
            return function.name
        case HostCall():
            return detail.function.__name__
        case Root():
            return detail.name
    return str(detail)
