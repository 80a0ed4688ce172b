"""Writes LLVM for the instructions that touch memory.

Allocation bumps the top of the thread's arena. Each field of each family is an alias region of its
own, which lets LLVM keep fields in registers across other stores.
"""

from oddsmith.compiler.backend.layout import DATA, LIST_HEAD, LIST_WORDS
from oddsmith.compiler.backend.support import A_LENGTH, LIKELY, MOST_ITEMS
from oddsmith.compiler.backend.writer import Writer
from oddsmith.compiler.contract import Cause, Stop
from oddsmith.compiler.ir.effects import CHANGING, MAKING
from oddsmith.compiler.ir.model import CAPACITY, LENGTH, ORDER, BasicBlock, Instruction, Root, Slot
from oddsmith.compiler.ir.ops import Op
from oddsmith.compiler.ir.types import ITEM, Heap
from oddsmith.compiler.runtime.primitives import BLOCK, SCANNED

OPS = {*MAKING, *CHANGING, Op.GET, Op.GET_ITEM, Op.MATCHES, Op.ROOT, Op.IS_A}
OPS |= {Op.LOAD, Op.STORE, Op.COPY, Op.SAME_BLOCKS}

_MOST_PLANNED_ITEMS = 64
_SHORT_LIST_WORDS = 8


def emit(w: Writer, instruction: Instruction, operands: list[str]) -> str | None:
    op, layouts = instruction.op, w.module.layouts
    if op is Op.ROOT:
        return _root(w, instruction.detail_as(Root))
    if op in (Op.LOAD, Op.STORE):
        return _raw(w, f"i{instruction.detail_as(int)}", *operands)
    if op is Op.COPY:
        target, source = (w.value(f"inttoptr i64 {each} to ptr") for each in operands[:2])
        size = w.value(f"shl i64 {operands[2]}, 3")
        w.line(
            f"call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 {size}, i1 false)"
        )
        return None
    if op is Op.SAME_BLOCKS:
        return _same_blocks(w, operands)
    heap, full = instruction.heap, Stop(Cause.MEMORY, "memory", instruction.place)
    match op:
        case Op.GET if heap.is_sequence:
            return _head(w, heap, operands[0], instruction.slot.field)
        case Op.GET:
            return w.load(operands[0], *_field(w, instruction.slot))
        case Op.SET:
            offset, region = _field(w, instruction.slot)
            w.store(operands[0], offset, operands[1], region)
        case Op.GET_ITEM:
            return w.load(*_item(w, instruction.slot, *operands[:2]), _region(w, heap, ITEM))
        case Op.MATCHES:
            return _matches(w, heap, *operands)
        case Op.SET_ITEM:
            data, index = _item(w, instruction.slot, *operands[:2])
            w.store(data, index, operands[2], _region(w, heap, ITEM))
        case Op.NEW | Op.CLONE if not heap.is_sequence:
            made = _take_planned(w, instruction, full)
            made = made or _allocate(w, 8 + 8 * layouts.size(heap), full)
            return _new_object(w, heap, made, operands[0] if operands else None)
        case Op.NEW_LIST:
            if made := _take_planned(w, instruction, full):
                return _new_list(w, heap, made, operands[0])
            room = _rounded_up(w, heap, operands[0])
            return _new_list(w, heap, _allocate_list(w, heap, room, full), room)
        case Op.CLONE:
            size = _head(w, heap, operands[0], LENGTH)
            made = _new_list(w, heap, _allocate_list(w, heap, size, full), size)
            _copy_items(w, heap, _head(w, heap, made, DATA), operands[0])
            _set_head(w, heap, made, LENGTH, size)
            if w.module.headers:
                _set_head(w, heap, made, ORDER, _head(w, heap, operands[0], ORDER))
            return made
        case Op.GROW:
            data = _allocate(w, _bytes_for(w, heap, operands[1], full), full)
            _copy_items(w, heap, data, operands[0])
            _set_head(w, heap, operands[0], DATA, data)
            _set_head(w, heap, operands[0], CAPACITY, operands[1])
        case Op.DROP_FRONT:
            for name, step in ((DATA, 8 * layouts.size(heap)), (LENGTH, -1), (CAPACITY, -1)):
                moved = w.value(f"add i64 {_head(w, heap, operands[0], name)}, {step}")
                _set_head(w, heap, operands[0], name, moved)
        case Op.IS_A:
            header = w.load(operands[0], 0, w.module.region("header"))
            return w.flag(f"icmp eq i64 {header}, {layouts.number(heap)}")
    return None


def _region(w: Writer, heap: Heap, field: str) -> str:
    return w.module.region((heap, field))


def _field(w: Writer, slot: Slot) -> tuple[int, str]:
    return w.module.layouts.offset(slot), _region(w, slot.heap.root, slot.field)


def _head(w: Writer, heap: Heap, sequence: str, name: str) -> str:
    """Load one of a list's own words, such as its length."""
    facts = f", {A_LENGTH}" if name in (LENGTH, CAPACITY) else ""
    return w.load(sequence, LIST_HEAD[name], _region(w, heap, name) + facts)


def _set_head(w: Writer, heap: Heap, sequence: str, name: str, word: str | int) -> None:
    w.store(sequence, LIST_HEAD[name], word, _region(w, heap, name))


def _item(w: Writer, slot: Slot, sequence: str, position: str) -> tuple[str, str]:
    """The address of a list's items, and the index of the slot's word among them."""
    heap = slot.heap.root
    if (size := w.module.layouts.size(heap)) > 1:
        position = w.value(f"add i64 {w.value(f'mul i64 {position}, {size}')}, {slot.word}")
    return _head(w, heap, sequence, DATA), position


def _matches(w: Writer, heap: Heap, sequence: str, position: str, word: str) -> str:
    row, place = f"<{SCANNED} x i64>", w.place(_head(w, heap, sequence, DATA), position)
    items = w.value(f"load {row}, ptr {place}, align 8, {_region(w, heap, ITEM)}")
    first = w.value(f"insertelement {row} poison, i64 {word}, i32 0")
    wanted = w.value(
        f"shufflevector {row} {first}, {row} poison, <{SCANNED} x i32> zeroinitializer"
    )
    equal = w.value(f"icmp eq {row} {items}, {wanted}")
    bits = w.value(f"bitcast <{SCANNED} x i1> {equal} to i{SCANNED}")
    return w.value(f"zext i{SCANNED} {bits} to i64")


def plan_allocations(w: Writer, block: BasicBlock) -> None:
    w.planned, w.reserved = sum(_known_bytes(w, each) for each in block.instructions), ""


def _known_bytes(w: Writer, instruction: Instruction) -> int:
    """The size of what the instruction makes, if that is small and known while compiling."""
    if instruction.op is Op.NEW:
        return 8 + 8 * w.module.layouts.size(instruction.heap)
    room = instruction.operands[0] if instruction.op is Op.NEW_LIST else None
    if isinstance(room, int) and 0 <= room <= _MOST_PLANNED_ITEMS:
        return 8 * (LIST_WORDS + room * w.module.layouts.size(instruction.heap))
    return 0


def _take_planned(w: Writer, instruction: Instruction, full: Stop) -> str | None:
    if not (size := _known_bytes(w, instruction)):
        return None
    made = w.reserved or _allocate(w, w.planned, full)
    w.reserved = w.value(f"add nuw i64 {made}, {size}")
    return made


def _allocate(w: Writer, size: str | int, full: Stop) -> str:
    start = w.get("top")
    end = w.value(f"add nuw i64 {start}, {size}")
    w.check(f"ule i64 {end}, {w.get('limit')}", full)
    w.set("top", end)
    return start


def _bytes_for(w: Writer, heap: Heap, items: str, full: Stop) -> str:
    w.check(f"ult i64 {items}, {MOST_ITEMS}", full)
    return w.value(f"mul nuw i64 {items}, {8 * w.module.layouts.size(heap)}")


def _stamp(w: Writer, heap: Heap, made: str) -> None:
    """Write the object's header. Only a program that can pause reads headers."""
    if w.module.headers:
        w.store(made, 0, w.module.layouts.number(heap), w.module.region("header"))


def _new_object(w: Writer, heap: Heap, made: str, original: str | None) -> str:
    _stamp(w, heap, made)
    for name in sorted(heap.fields):
        for word in range(heap.fields[name].value.size):
            offset, region = _field(w, Slot(heap, name, word))
            w.store(made, offset, w.load(original, offset, region) if original else 0, region)
    return made


def _rounded_up(w: Writer, heap: Heap, room: str) -> str:
    """Short lists all get the same room.

    Otherwise the address of whatever is made next would have to wait for this length to be known,
    and one round of a game could not overlap the next in the processor.
    """
    if w.module.headers:
        return room
    least = _SHORT_LIST_WORDS // w.module.layouts.size(heap)
    is_short = w.value(f"icmp ule i64 {room}, {least}")
    return w.value(f"select i1 {is_short}, i64 {least}, i64 {room}, {LIKELY}")


def _allocate_list(w: Writer, heap: Heap, room: str, full: Stop) -> str:
    size = w.value(f"add nuw i64 {_bytes_for(w, heap, room, full)}, {8 * LIST_WORDS}")
    return _allocate(w, size, full)


def _new_list(w: Writer, heap: Heap, made: str, room: str) -> str:
    _stamp(w, heap, made)
    _set_head(w, heap, made, LENGTH, 0)
    _set_head(w, heap, made, CAPACITY, room)
    if w.module.headers:
        _set_head(w, heap, made, ORDER, 0)
    _set_head(w, heap, made, DATA, w.value(f"add nuw i64 {made}, {8 * LIST_WORDS}"))
    return made


def _copy_items(w: Writer, heap: Heap, data: str, sequence: str) -> None:
    size = w.value(f"mul i64 {_head(w, heap, sequence, LENGTH)}, {8 * w.module.layouts.size(heap)}")
    target, source = w.place(data, 0), w.place(_head(w, heap, sequence, DATA), 0)
    copy = f"@llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 {size}, i1 false)"
    w.line(f"call void {copy}, {_region(w, heap, ITEM)}")


def _root(w: Writer, root: Root) -> str:
    layouts, region = w.module.layouts, w.module.region("roots")
    if root in layouts.volatile_roots:
        return w.load(w.get("arena"), 1 + layouts.volatile_roots.index(root), region)
    return w.load(w.get("roots"), layouts.frozen_roots.index(root), region)


def _same_blocks(w: Writer, addresses: list[str]) -> str:
    places = [w.value(f"inttoptr i64 {each} to ptr") for each in addresses]
    left, right = (w.value(f"load <{BLOCK} x i64>, ptr {each}, align 1") for each in places)
    differing = w.value(f"icmp ne <{BLOCK} x i64> {left}, {right}")
    bits = w.value(f"bitcast <{BLOCK} x i1> {differing} to i{BLOCK}")
    return w.value(f"zext i1 {w.value(f'icmp eq i{BLOCK} {bits}, 0')} to i64")


def _raw(w: Writer, element: str, address: str, index: str, word: str | None = None) -> str | None:
    """Words are signed, and anything narrower is not."""
    place, region = w.place(address, index, element), w.module.region(("raw", element == "i32"))
    if word is None:
        loaded = w.value(f"load {element}, ptr {place}, align 1, {region}")
        return loaded if element == "i64" else w.value(f"zext {element} {loaded} to i64")
    narrowed = word if element == "i64" else w.value(f"trunc i64 {word} to {element}")
    w.line(f"store {element} {narrowed}, ptr {place}, align 1, {region}")
    return None
