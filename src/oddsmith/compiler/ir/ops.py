"""The IR's instruction set: each opcode, with its arity and whether it is pure.

Operands and results are single 64-bit words, and a float is held as its bits. What an instruction
needs beside its operands is in its `detail`, whose type is noted here.
"""

from enum import Enum

PURE, EFFECT = True, False


class Op(Enum):
    def __init__(
        self,
        mnemonic: str,
        operands: int | None,
        results: int | None,
        is_pure: bool = EFFECT,
        targets: int | None = None,
    ) -> None:
        self.mnemonic = mnemonic
        self.operands, self.results = operands, results  # how many, or None where that varies
        self.is_pure = is_pure  # It can be removed when nothing uses its results.
        self.targets = targets  # Set only for a terminator, which ends a block.

    __hash__ = object.__hash__  # Enum's own is written in Python, and passes look ops up often.

    # Wrapping arithmetic and comparisons, as in LLVM. ULT is "unsigned less than".
    ADD = "add", 2, 1, PURE
    SUB = "sub", 2, 1, PURE
    MUL = "mul", 2, 1, PURE
    DIV = "div", 2, 1, PURE
    REM = "rem", 2, 1, PURE
    AND = "and", 2, 1, PURE
    OR = "or", 2, 1, PURE
    XOR = "xor", 2, 1, PURE
    SHL = "shl", 2, 1, PURE
    ASHR = "ashr", 2, 1, PURE
    LSHR = "lshr", 2, 1, PURE
    EQ = "eq", 2, 1, PURE
    NE = "ne", 2, 1, PURE
    LT = "lt", 2, 1, PURE
    LE = "le", 2, 1, PURE
    ULT = "ult", 2, 1, PURE
    FADD = "fadd", 2, 1, PURE
    FSUB = "fsub", 2, 1, PURE
    FMUL = "fmul", 2, 1, PURE
    FDIV = "fdiv", 2, 1, PURE
    FEQ = "feq", 2, 1, PURE
    FLT = "flt", 2, 1, PURE
    FLE = "fle", 2, 1, PURE
    TO_FLOAT = "to_float", 1, 1, PURE
    TO_INT = "to_int", 1, 1, PURE
    COUNT_ONES = "count_ones", 1, 1, PURE
    LEADING_ZEROS = "leading_zeros", 1, 1, PURE
    TRAILING_ZEROS = "trailing_zeros", 1, 1, PURE
    ADDRESS = "address", 1, 1, PURE  # casts between a pointer and an integer
    SELECT = "select", 3, 1, PURE
    MOVE = "move", None, None, PURE  # a parallel copy, so it can swap
    MATH = "math", None, 1, PURE  # detail: the name of a C function

    # These stop the trial on overflow, or when the operand is false. detail: a Stop
    ADD_CHECKED = "add!", 2, 1
    SUB_CHECKED = "sub!", 2, 1
    MUL_CHECKED = "mul!", 2, 1
    ADD_SMALL = "up!", 2, 1  # by a step so small that only a `wide` program has to check it
    SUB_SMALL = "down!", 2, 1
    CHECK_RANGE = "fit!", 1, 0
    CHECK = "check", 1, 0
    # A safepoint: a trial can be interrupted, or collected, here. It is not interrupted while the
    # operand, if there is one, is false.
    POLL = "poll", None, 0

    # The heap. detail: a Heap, or a Slot for those that read or write a word
    NEW = "new", 0, 1, PURE
    NEW_LIST = "new_list", 1, 1, PURE
    CLONE = "clone", 1, 1, PURE
    GROW = "grow", 2, 0
    DROP_FRONT = "drop_front", 1, 0
    GET = "get", 1, 1, PURE
    SET = "set", 2, 0
    GET_ITEM = "get_item", 2, 1, PURE
    MATCHES = "matches", 3, 1, PURE  # list, position, word: a bit for each of the next few items
    SET_ITEM = "set_item", 3, 0
    IS_A = "is_a", 1, 1, PURE  # whether an object's header names this Heap
    ROOT = "root", 0, 1, PURE  # the address of an object that was loaded. detail: a Root

    # Raw memory and the thread's context, for the runtime and the engines' kernels
    LOAD = "load", 2, 1, PURE  # detail: the width in bits
    STORE = "store", 3, 0
    COPY = "copy", 3, 0  # target, source, words
    SAME_BLOCKS = "same_blocks", 2, 1, PURE  # whether the next BLOCK words at two addresses agree
    GET_CONTEXT = "get_context", 0, 1, PURE  # detail: the field's name
    SET_CONTEXT = "set_context", 1, 0
    ARGUMENT = "argument", 1, 1  # a kernel's argument, by position
    # Placeholders, whose operand is the address of the saved registers: see `checkpoints`
    SAVE_REGISTERS = "save_registers", 1, 1  # gives whether they could be saved
    RESUME = "resume", 1, 0
    STEP = "step", 0, 1  # runs the context's model to its next pause
    KERNEL = "kernel", None, 1  # runs the kernel at an address, with arguments, in this context
    VECTOR = "vector", None, 1  # see `runtime/vectors.py`. detail: the operation's name

    # Chance and choice. For the exact engine, the detail of a pause holds the model's variables.
    DRAW = "draw", 1, 1  # a uniform integer below the operand
    UNIT = "unit", 0, 1  # a uniform float in [0, 1)
    FORK = "fork", 1, 1  # like a draw, but the code that follows gives each branch its weight
    REST = "rest", 1, 0  # a pause with one branch
    CHOOSE = "choose", None, 1  # count, player, name. detail: a DecisionInfo
    REQUEST = "request", None, 1  # a helper's switch, then its arguments. detail: a CallInfo
    MAY_SKIP = "may_skip", 0, 1  # a placeholder: see `unread`
    KEYS_ARE_READ = "keys_are_read", 0, 1, PURE  # a placeholder: see `channels.settle_reads`

    # Markers of what a model observes, which give their first operand: see `observations.py`
    SIMPLEST = "simplest", 1, 1, PURE  # or any value of the same class. detail: its type
    FIELD_CLASS = "field_class", 1, 1, PURE  # or a number for its class. detail: its Slot
    MERGEABLE = "mergeable", 1, 1, PURE  # gives whether a like object can stand in. detail: a Heap
    UNSEEN = "unseen", 1, 1, PURE  # a copy whose uses tell the model nothing
    DERIVED = "derived", None, 1, PURE  # a result, then what it is of. detail: a HostCall
    LOOK_UP = "look_up", 2, 1, PURE  # a key, and the table that it is for. detail: a HostCall

    # Markers of a sum over a range: see `symmetry.py`. detail: a number for the sum
    BEGIN_KINDS = "begin_kinds", 1, 0  # the range, in one word
    KIND = "kind", 1, 1, PURE
    END_KINDS = "end_kinds", 1, 0  # whether the sum is a whole number

    # Calls of CPython, and output
    HOST = "host", None, 1  # detail: a HostCall
    TEXT = "text", None, 1, PURE  # a HostCall that cannot fail
    MARK = "mark", 1, 0  # a truth, for branch coverage. detail: Sides, and later the mark's number
    UNMARKED = "unmarked", 0, 1  # whether that mark has yet to be true. detail: as for MARK
    RECORD = "record", 2, 0  # key, figure

    # Control flow
    YIELD = "yield", 0, 0  # a placeholder: see `coroutines`. detail: a Heap
    CALL = "call", None, None  # detail: a CallInfo
    JUMP = "jump", 0, 0, EFFECT, 1
    BRANCH = "branch", 1, 0, EFFECT, 2
    RETURN = "return", None, 0, EFFECT, 0
    STOP = "stop", 0, 0, EFFECT, 0  # detail: a Stop
    # Only in resumable code. INVOKE is a call that takes its second target if the callee suspends.
    INVOKE = "invoke", None, None, EFFECT, 2
    SUSPEND = "suspend", 0, 0, EFFECT, 0
