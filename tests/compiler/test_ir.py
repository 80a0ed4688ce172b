"""Source in, IR out. Each file in `ir/` holds a function, a line of dashes, and its IR."""

from pathlib import Path

import pytest

from oddsmith.compiler.frontend.entry import lower_trial
from oddsmith.compiler.ir.checker import MalformedIR, check
from oddsmith.compiler.ir.model import BasicBlock, FuncIR, Instruction, ProgramIR, Register
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.printer import format_function
from oddsmith.engines.load import load_model

FILES = sorted((Path(__file__).parent / "ir").glob("*.txt"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_lowering(file, tmp_path):
    source, expected = file.read_text().split("\n----\n")
    (tmp_path / "lowered.py").write_text(source)
    program = lower_trial(load_model(f"{tmp_path}/lowered.py:model").function, {}, {})
    [shown] = [each for each in program.functions if each.name.startswith("shown.")]
    assert format_function(shown) == expected.strip()


@pytest.mark.parametrize(
    ("instructions", "fault"),
    [
        ([Instruction(Op.ADD, (Register(),), (1, 2))], "wrong place"),
        ([Instruction(Op.ADD, (Register(),), (1,)), Instruction(Op.RETURN)], "operands"),
        ([Instruction(Op.RECORD, (), (Register(), 0)), Instruction(Op.RETURN)], "before it is set"),
    ],
)
def test_checker_rejects(instructions, fault):
    with pytest.raises(MalformedIR, match=fault):
        check(ProgramIR([FuncIR("broken", blocks=[BasicBlock(instructions)])]))
