"""The primitives: operations that the runtime is built from, and whose IR the compiler emits.

Each is declared here with its type, and implemented by the function of the same name in
`frontend/intrinsics/primitives.py`, or in another module that `registry.py` lists there.
"""

from collections.abc import Callable
from typing import Any, Literal, NoReturn, Protocol, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
BinaryMethod = Callable[[Any, Any], Any]
SCANNED = 8


class Primitive:
    """Stands for the intrinsic of the same name. CPython cannot call it."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: Any) -> Any:
        raise RuntimeError(f"{self.__name__} exists only in compiled code")


def outlined(function: F) -> F:
    """Compile once for each set of argument types, not at each call."""
    return _marked(function, "outlined")


def by_type(function: F) -> F:
    """Compile once for each member of a union, so that tests of type fold away."""
    return _marked(function, "by_type")


def unnoticed(function: F) -> F:
    """Declares that the function's writes cannot be seen by the model, so it counts as pure."""
    return _marked(function, "unnoticed")


def polls_itself(function: F) -> F:
    """Declares a generator that calls `poll`, so that its loop needs no other safepoint."""
    return _marked(function, "polls_itself")


def _marked(function: F, mark: str) -> F:
    vars(function).setdefault("marks", set()).add(mark)
    return function


_RawOp = Literal["add", "sub", "mul", "div", "and", "or", "xor", "shl", "lshr", "ult"]


class _RawOperation(Protocol):
    def __call__(
        self, op: _RawOp | Literal["count_ones", "leading_zeros", "trailing_zeros"], /, *words: int
    ) -> int: ...


class Absent:
    """The default of an optional argument for which None is a value like any other."""


class Unset:
    """What `get_field` gives, and `set_field` takes, for a field that the object lacks."""


# Lists and tuples. Nothing here checks an index.
length: Callable[[Any], int] = Primitive("length")
capacity: Callable[[Any], int] = Primitive("capacity")
set_length: Callable[[Any, int], None] = Primitive("set_length")
grow: Callable[[Any, int], None] = Primitive("grow")
drop_front: Callable[[Any], None] = Primitive("drop_front")
item: Callable[[Any, int], Any] = Primitive("item")
peek: Callable[[Any, int], Any] = Primitive("peek")  # to move an item without looking at it
fetch: Callable[[Any, int], Any] = Primitive("fetch")  # ignores order and hidden cards
observe: Callable[[Any], None] = Primitive("observe")  # says that the order is about to matter
set_item: Callable[[Any, int, Any], None] = Primitive("set_item")
# Bit i tells whether the item i places on is this value, for SCANNED items, even past the end.
matches: Callable[[Any, int, Any], int] = Primitive("matches")
new_list: Callable[[int], Any] = Primitive("new_list")
new_tuple: Callable[[int], Any] = Primitive("new_tuple")

# Objects
new: Callable[[type], Any] = Primitive("new")
pack: Callable[..., Any] = Primitive("pack")  # a class with `_fields`, held in registers
clone: Callable[[Any], Any] = Primitive("clone")  # a shallow copy of the very same type
get_field: Callable[[Any, str], Any] = Primitive("get_field")
set_field: Callable[[Any, str, Any], None] = Primitive("set_field")
members_of: Callable[[Any], Any] = Primitive("members_of")  # of an enum, as a tuple
values_of: Callable[[Any], Any] = Primitive("values_of")  # of an enum, if all are ints or strings
member_count: Callable[[Any], int] = Primitive("member_count")
as_member: Callable[[Any, int], Any] = Primitive("as_member")  # by its position, or a flag's value
named_bits: Callable[[Any], int] = Primitive("named_bits")  # of a class of flags

# Dicts that are laid out as objects
record_keys: Callable[[Any], Any] = Primitive("record_keys")  # None for a hash table
is_tally: Callable[[Any], bool] = Primitive("is_tally")
get_entry: Callable[[Any, Any], Any] = Primitive("get_entry")
set_entry: Callable[[Any, Any, Any], None] = Primitive("set_entry")
copy_record: Callable[[Any], Any] = Primitive("copy_record")

# Answered while compiling
is_constant: Callable[[Any], bool] = Primitive("is_constant")
is_fixed: Callable[[Any], bool] = Primitive("is_fixed")  # a tuple whose type has its length
is_generator: Callable[[Any], bool] = Primitive("is_generator")
is_pure: Callable[[Any], bool] = Primitive("is_pure")  # a generator that is safe to run early
is_plain: Callable[[Any], bool] = Primitive("is_plain")  # something that `host` can pass
is_on_heap: Callable[[Any], bool] = Primitive("is_on_heap")
is_opaque: Callable[[Any], bool] = Primitive("is_opaque")  # an object that only equals itself
has_method: Callable[[Any, str], bool] = Primitive("has_method")
overrides: Callable[[Any, str], bool] = Primitive("overrides")  # has a method of the model's own
has_attributes: Callable[[Any], bool] = Primitive("has_attributes")  # a subclass of dict or list
holds_only: Callable[[Any, type], bool] = Primitive("holds_only")
holds_nothing: Callable[[Any], bool] = Primitive("holds_nothing")  # a list that is always empty
can_match: Callable[[Any, Any], bool] = Primitive("can_match")  # a list, and a value to look for
is_packed: Callable[[Any], bool] = Primitive("is_packed")  # a dict or a set: see `hashing`
declared_fields: Callable[[Any], Any] = Primitive("declared_fields")  # or None
shown_fields: Callable[[Any], Any] = Primitive("shown_fields")  # in a dataclass's own repr
stored_fields: Callable[[Any], Any] = Primitive("stored_fields")
compared: Callable[[Any, str], Any] = Primitive("compared")  # a dataclass's fields, or None
source_of: Callable[[Any], Any] = Primitive("source_of")  # a sequence as long as a generator

# Generators that cannot be inlined
lasting: Callable[[Any], Any] = Primitive("lasting")
drive: Callable[[Any, Any], Any] = Primitive("drive")  # sends it what a function makes of each item
may_catch: Callable[[Any], bool] = Primitive("may_catch")  # an exception that is raised at a yield
suspend: Callable[[Any], None] = Primitive("suspend")

# Words
raw: _RawOperation = Primitive("raw")  # an instruction of the IR, with no check for overflow
pick: Callable[[Any, Any, Any], Any] = Primitive("pick")  # a choice without a branch
word_of: Callable[[Any], int] = Primitive("word_of")
typed_like: Callable[[Any, int], Any] = Primitive("typed_like")
to_float: Callable[[Any], float] = Primitive("to_float")
truncated: Callable[[float], int] = Primitive("truncated")
c_math: Callable[..., float] = Primitive("c_math")
same: Callable[[Any, Any], bool] = Primitive("same")  # `is` or `==`, as containers compare

# The world outside
poll: Callable[[bool], None] = Primitive("poll")  # a safepoint, and whether to heed an interrupt
host: Callable[..., Any] = Primitive("host")  # function, class of its result, arguments
record: Callable[[int, float], None] = Primitive("record")
give_up: Callable[[str], NoReturn] = Primitive("give_up")  # leaves this trial to CPython
refuse: Callable[[str, str], NoReturn] = Primitive("refuse")  # leaves the whole model to it
note_set_order: Callable[[], None] = Primitive("note_set_order")
note_copy: Callable[[Any], None] = Primitive("note_copy")  # if it is of a random generator

# For `runtime/digests`
digest: Callable[[Any, int], int] = Primitive("digest")  # of a value, at a depth within another
is_covered_key: Callable[[Any], bool] = Primitive("is_covered_key")  # of a dict, with hands
digested_fields: Callable[[Any], Any] = Primitive("digested_fields")  # or None for all of them

# For `runtime/piles`
is_unclear: Callable[[bool, str], None] = Primitive("is_unclear")  # stops the trial, if true

# For `runtime/exact`
fork: Callable[[int], int] = Primitive("fork")  # one of so many branches, to be weighed
chooses: Callable[[], bool] = Primitive("chooses")  # whether the model has a decision anywhere
guess: Callable[[], int] = Primitive("guess")  # this spot's number, or 0 once it is switched off
get_order: Callable[[Any], int] = Primitive("get_order")
set_order: Callable[[Any, int], None] = Primitive("set_order")
hides: Callable[[Any], bool] = Primitive("hides")  # whether a list can hold lazily drawn cards
interchangeable: Callable[[Any], bool] = Primitive("interchangeable")  # equal items of a list
identical_words: Callable[[Any, Any], bool] = Primitive("identical_words")
words_before: Callable[[Any, Any], bool] = Primitive("words_before")
simplest: Callable[[Any], Any] = Primitive("simplest")  # that the rules cannot tell from this one
can_stand_for: Callable[[Any, Any], bool] = Primitive("can_stand_for")  # one card, for another
assume_that: Callable[[Any, str, str], Any] = Primitive("assume_that")  # value, kind, site
begin_kinds: Callable[[range], int] = Primitive("begin_kinds")  # gives a number for the sum
as_kind: Callable[[int, int], int] = Primitive("as_kind")  # an item, and that number
end_kinds: Callable[[bool, int], None] = Primitive("end_kinds")
keys_are_read: Callable[[Any], bool] = Primitive("keys_are_read")
is_steady: Callable[[Any], bool] = Primitive("is_steady")  # a comprehension that changes nothing
steady_source: Callable[[Any], Any] = Primitive("steady_source")
with_source: Callable[[Any, Any], Any] = Primitive("with_source")

# For `runtime/play`
seats: Callable[[int], bool] = Primitive("seats")  # whether the roster has a bot of this kind
has_hands: Callable[[], bool] = Primitive("has_hands")  # or `show`, or secret picks
is_experiment: Callable[[], bool] = Primitive("is_experiment")
is_watched: Callable[[], bool] = Primitive("is_watched")
ask_bot: Callable[[int, Any], Any] = Primitive("ask_bot")  # by its place in the roster
known_to_player: Callable[[Any], Any] = Primitive("known_to_player")  # `sees`, or the variables
variable: Callable[[Any, str, Any], Any] = Primitive("variable")  # one of those, or a default
save_registers: Callable[[int], bool] = Primitive("save_registers")  # see `ir/checkpoints.py`
resume: Callable[[int], None] = Primitive("resume")  # from where they were saved
view_of: Callable[[Any], int] = Primitive("view_of")  # a digest of what the player knows
may_hide: Callable[[Any], bool] = Primitive("may_hide")  # whether a list can hold unseen cards

# Raw memory, for the engines' kernels
load: Callable[[int, int, int], int] = Primitive("load")  # bits, address, index
store: Callable[[int, int, int, int], None] = Primitive("store")
copy_words: Callable[[int, int, int], None] = Primitive("copy_words")  # target, source, count
BLOCK = 16  # words
same_blocks: Callable[[int, int], bool] = Primitive("same_blocks")  # at two addresses
get_context: Callable[[str], int] = Primitive("get_context")
set_context: Callable[[str, int], None] = Primitive("set_context")
step: Callable[[], int] = Primitive("step")  # runs the context's model to its next pause
call_kernel: Callable[..., int] = Primitive("call_kernel")  # its address, and whole numbers
vector: Callable[..., int] = Primitive("vector")  # see `runtime/vectors`
