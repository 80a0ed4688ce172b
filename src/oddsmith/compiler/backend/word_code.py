"""Writes LLVM for the instructions on words: arithmetic, chance, host calls and records."""

from oddsmith.compiler.backend import vector_code
from oddsmith.compiler.backend.context import HOST_ARGUMENTS, POWER_BITS, Status
from oddsmith.compiler.backend.support import CACHED_WORDS, POWER
from oddsmith.compiler.backend.writer import Writer
from oddsmith.compiler.contract import Cause, Stop, Unsupported
from oddsmith.compiler.ir.model import HostCall, Instruction
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import STR
from oddsmith.compiler.ir.words import NARROW, float_bits

RECORDS_FULL = Stop(Cause.MEMORY, "records", None)
TEXT_OVERFLOW = "a very large number of different strings"

_PLAIN = {op: op.mnemonic for op in (Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR)}
_PLAIN |= {Op.DIV: "sdiv", Op.REM: "srem"}
_COMPARISONS = {Op.EQ: "eq", Op.NE: "ne", Op.LT: "slt", Op.LE: "sle", Op.ULT: "ult"}
_FLOAT_COMPARISONS = {Op.FEQ: "oeq", Op.FLT: "olt", Op.FLE: "ole"}
_CHECKED = {Op.ADD_CHECKED: "add", Op.SUB_CHECKED: "sub", Op.MUL_CHECKED: "mul"}
_CHECKED |= {Op.ADD_SMALL: "add", Op.SUB_SMALL: "sub"}
# These are exactly rounded, so LLVM's will do. The rest must be the C library's, as in CPython.
_EXACT_MATH = ("ceil", "copysign", "fabs", "floor", "rint", "sqrt")
_KERNEL_DEPTH = 100


def emit(w: Writer, instruction: Instruction, operands: list[str]) -> str | None:
    """Writes one instruction, and gives the LLVM name of its result, if it has one."""
    op, detail = instruction.op, instruction.detail_as
    match operands:
        case [x, y] if op in _PLAIN:
            return w.value(f"{_PLAIN[op]} i64 {x}, {y}")
        case [x, y] if op in _COMPARISONS:
            return w.flag(f"icmp {_COMPARISONS[op]} i64 {x}, {y}")
        case [x, y] if op in _CHECKED:
            return _checked(w, op, x, y, detail(Stop))
        case [x, y] if op in (Op.SHL, Op.ASHR, Op.LSHR):
            return w.value(f"{op.mnemonic} i64 {x}, {w.value(f'and i64 {y}, 63')}")
        case [x, y] if op in (Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV):
            return w.bits(f"{op.mnemonic} double {w.real(x)}, {w.real(y)}")
        case [x, y] if op in _FLOAT_COMPARISONS:
            return w.flag(f"fcmp {_FLOAT_COMPARISONS[op]} double {w.real(x)}, {w.real(y)}")
        case [test, yes, no] if op is Op.SELECT:
            return w.value(f"select i1 {w.truth(test)}, i64 {yes}, i64 {no}")
    match op:
        case Op.ADDRESS:
            return operands[0]
        case Op.TO_FLOAT:
            return w.bits(f"sitofp i64 {operands[0]} to double")
        case Op.TO_INT:
            return w.value(f"fptosi double {w.real(operands[0])} to i64")
        case Op.COUNT_ONES:
            return w.value(f"call i64 @llvm.ctpop.i64(i64 {operands[0]})")
        case Op.LEADING_ZEROS:
            return w.value(f"call i64 @llvm.ctlz.i64(i64 {operands[0]}, i1 false)")
        case Op.TRAILING_ZEROS:
            return w.value(f"call i64 @llvm.cttz.i64(i64 {operands[0]}, i1 false)")
        case Op.MATH:
            return _math(w, detail(str), operands)
        case Op.DRAW | Op.CHOOSE:
            return w.value(f"call i64 @below(ptr {w.field('stream')}, i64 {operands[0]})")
        case Op.UNIT:
            high = w.value(
                f"lshr i64 {w.value(f'''call i64 @word(ptr {w.field('stream')})''')}, 11"
            )
            whole = w.value(f"sitofp i64 {high} to double")
            return w.bits(f"fmul double {whole}, 0x{float_bits(2.0**-53):016X}")
        case Op.HOST | Op.TEXT:
            return _host(w, instruction, operands)
        case Op.GET_CONTEXT:
            return w.get(detail(str))
        case Op.ARGUMENT:
            return w.value(f"load i64, ptr {w.field('host_arguments', int(operands[0]))}")
        case Op.STEP:
            stepper = w.value(f"inttoptr i64 {w.get('stepper')} to ptr")
            return w.value(f"call i64 {stepper}(ptr %context)")
        case Op.KERNEL:
            return _kernel(w, *operands)
        case Op.VECTOR:
            return vector_code.emit(w, detail(str), operands)
        case Op.SET_CONTEXT:
            w.set(detail(str), operands[0])
        case Op.MARK:
            place = _mark(w, detail(int), w.flag(f"icmp ne i64 {operands[0]}, 0"))
            w.line(f"store i8 1, ptr {place}, {w.module.region('marks')}")
        case Op.UNMARKED:
            if instruction.detail is None:
                return "0"
            seen = w.value(f"load i8, ptr {_mark(w, detail(int), '1')}, {w.module.region('marks')}")
            return w.flag(f"icmp eq i8 {seen}, 0")
        case Op.CHECK_RANGE:
            _in_range(w, operands[0], detail(Stop))
        case Op.CHECK:
            w.check(f"ne i64 {operands[0]}, 0", detail(Stop))
        case Op.POLL:
            _poll(w, Stop(Cause.INTERRUPTED, "a loop", instruction.place), *operands)
        case Op.RECORD:
            _record(w, *operands)
        case _:
            raise NotImplementedError(op)
    return None


def _kernel(w: Writer, address: str, *arguments: str) -> str:
    """A kernel starts its own count of depth, which the model's limit does not apply to."""
    saved = {name: w.get(name) for name in ("depth", "most_depth", "stack_floor")}
    w.set("most_depth", _KERNEL_DEPTH)
    for position, word in enumerate(arguments):
        w.set("host_arguments", word, position)
    status = w.value(f"call i64 {w.value(f'inttoptr i64 {address} to ptr')}(ptr %context)")
    for name, word in saved.items():
        w.set(name, word)
    w.check(f"eq i64 {status}, {Status.DONE}", Stop(Cause.BEYOND, "a fault in a kernel", None))
    return w.get("result")


def _mark(w: Writer, number: int, truth: str) -> str:
    """A mark's first byte is set when its test is false, and its second when it is true."""
    return w.value(f"getelementptr inbounds i8, ptr {w.field('marks', number)}, i64 {truth}")


def _poll(w: Writer, stop: Stop, is_due: str | None = None) -> None:
    if is_due:
        due, onward = w.new_label(), w.new_label()
        w.line(f"br i1 {w.truth(is_due)}, label %{due}, label %{onward}\n{due}:")
    flag = w.value(f"load volatile i64, ptr {w.field('interrupt')}, {w.module.region('flag')}")
    w.check(f"eq i64 {flag}, 0", stop)
    if is_due:
        w.line(f"br label %{onward}\n{onward}:")


def _checked(w: Writer, op: Op, x: str, y: str, stop: Stop) -> str:
    """Arithmetic that stops the trial on overflow, so that CPython can finish it."""
    if not w.module.program.wide and op is not Op.MUL_CHECKED:
        # Both are within 2**62, give or take small steps, so a wrapped result is far outside.
        if op in (Op.ADD_SMALL, Op.SUB_SMALL):
            return w.value(f"{_CHECKED[op]} nsw i64 {x}, {y}")
        return _in_range(w, w.value(f"{_CHECKED[op]} i64 {x}, {y}"), stop)
    pair = w.value(f"call {{i64, i1}} @llvm.s{_CHECKED[op]}.with.overflow.i64(i64 {x}, i64 {y})")
    w.check(f"eq i1 {w.value(f'extractvalue {{i64, i1}} {pair}, 1')}, false", stop)
    return _in_range(w, w.value(f"extractvalue {{i64, i1}} {pair}, 0"), stop)


def _in_range(w: Writer, word: str, stop: Stop) -> str:
    """Stop unless the word is within ±2**62. Adding 2**62 makes any other negative."""
    if not w.module.program.wide:
        w.check(f"sge i64 {w.value(f'add i64 {word}, {NARROW}')}, 0", stop)
    return word


def _math(w: Writer, name: str, operands: list[str]) -> str:
    if name == "pow":
        w.module.declarations[POWER] = None
        site = next(w.module.power_sites) % (1 << POWER_BITS)
        passed = f"ptr {w.field('powers')}, i64 {site}, i64 {operands[0]}, i64 {operands[1]}"
        return w.value(f"call i64 @power({passed})")
    exact = name in _EXACT_MATH
    function = f"@llvm.{name}.f64" if exact else f"@{name}"
    attributes = "" if exact else " nobuiltin nounwind willreturn memory(none)"
    parameters = ", ".join(["double"] * len(operands))
    w.module.declarations[f"declare double {function}({parameters}){attributes}"] = None
    return w.bits(f"call double {function}({', '.join(f'double {w.real(x)}' for x in operands)})")


def _host(w: Writer, instruction: Instruction, operands: list[str]) -> str:
    call, place = instruction.detail_as(HostCall), instruction.place
    number = w.module.host_number(call)
    if len(operands) > HOST_ARGUMENTS:
        raise Unsupported("text made of this many values", "build it in steps", place)
    if len(operands) <= CACHED_WORDS:
        words = "zeroinitializer"
        for position, word in enumerate(operands):
            words = w.value(f"insertelement <4 x i64> {words}, i64 {word}, i32 {position}")
        cause = w.value(f"call fastcc i64 @recall(ptr %context, i64 {number}, <4 x i64> {words})")
    else:
        for position, word in enumerate(operands):
            w.line(f"store i64 {word}, ptr {w.field('host_arguments', position)}")
        cause = w.value(f"call i64 @ask(ptr %context, i64 {number})")
    w.check(f"ne i64 {cause}, {Cause.RAISED}", Stop(Cause.RAISED, "an exception", place))
    what = TEXT_OVERFLOW if call.result is STR else "an integer this large"
    w.check(f"eq i64 {cause}, 0", Stop(Cause.BEYOND, what, place))
    return w.get("host_answer")


def _record(w: Writer, key: str, figure: str) -> None:
    position = w.get("recorded")
    w.check(f"slt i64 {position}, {w.get('record_room')}", RECORDS_FULL)
    w.store(w.get("keys"), position, key, w.module.region("records"))
    w.store(w.get("figures"), position, figure, w.module.region("records"))
    w.set("recorded", w.value(f"add i64 {position}, 1"))
