"""The LLVM code that is written by hand, and linked into every module.

`STREAM` is `rules/stream.py` word for word, `HOST` is an open-addressed cache in front of calls of
CPython, and `entry_points` holds the loop over trials.
"""

from oddsmith.compiler.backend.context import FIELDS, POWER_BITS, POWER_ENTRY
from oddsmith.compiler.ir.words import float_bits, signed
from oddsmith.rules.stream import GAMMA, MIX_1, MIX_2, SMALL_BOUND

CACHED_WORDS = 4
CACHE_BITS = 15
CACHE_ENTRY = 8  # words: the call's number, its arguments, its answer, and padding
_PROBES = 8
MOST_ITEMS = 1 << 40

# Metadata that every module has.
CONTEXT, LIKELY, UNLIKELY, POWERS = "!tbaa !2", "!prof !3", "!prof !4", "!tbaa !6"
A_LENGTH = "!range !7"
METADATA = [
    '!{!"memory"}',
    '!{!"context", !0}',
    "!{!1, !1, i64 0}",
    '!{!"branch_weights", i32 100000, i32 1}',
    '!{!"branch_weights", i32 1, i32 100000}',
    '!{!"powers", !0}',
    "!{!5, !5, i64 0}",
    f"!{{i64 0, i64 {MOST_ITEMS}}}",
]
ATTRIBUTES = 'nounwind "no-builtins" "min-legal-vector-width"="0"'

# A function starts by naming the fields of the context.
FIELD_ADDRESSES = [
    f"%{name} = getelementptr inbounds i64, ptr %context, i64 {position}"
    for name, position in FIELDS.items()
]


def _with_fields(body: str) -> str:
    """Put the addresses of the context's fields that `body` uses in place of its FIELDS."""
    words = set(body.replace(",", " ").split())
    used = [line for line in FIELD_ADDRESSES if line.split()[0] in words]
    return body.replace("FIELDS", "\n  ".join(used))


STREAM = f"""
define internal i64 @mix_high_bits(i64 %a) alwaysinline {{
  %b = lshr i64 %a, 30
  %c = xor i64 %a, %b
  %d = mul i64 %c, {signed(MIX_1)}
  %e = lshr i64 %d, 27
  %f = xor i64 %d, %e
  %g = mul i64 %f, {signed(MIX_2)}
  ret i64 %g
}}

define internal i64 @mix(i64 %a) alwaysinline {{
  %g = call i64 @mix_high_bits(i64 %a)
  %h = lshr i64 %g, 31
  %i = xor i64 %g, %h
  ret i64 %i
}}

define internal i64 @word(ptr %stream) alwaysinline {{
  %old = load i64, ptr %stream, {CONTEXT}
  %new = add i64 %old, {signed(GAMMA)}
  store i64 %new, ptr %stream, {CONTEXT}
  %mixed = call i64 @mix(i64 %new)
  ret i64 %mixed
}}

; Returns the state from which Lemire's method draws its next accepted word.
define internal i64 @accepted(i64 %first, i64 %bound) noinline nounwind willreturn memory(none) {{
entry:
  %negated = sub i64 0, %bound
  br label %again
again:
  %state = phi i64 [%first, %entry], [%next, %doubtful]
  %mixed = call i64 @mix(i64 %state)
  %low = mul i64 %mixed, %bound
  %near = icmp ult i64 %low, %bound
  br i1 %near, label %doubtful, label %done
doubtful:
  %threshold = urem i64 %negated, %bound
  %next = add i64 %state, {signed(GAMMA)}
  %biased = icmp ult i64 %low, %threshold
  br i1 %biased, label %again, label %done
done:
  ret i64 %state
}}

define internal i64 @below(ptr %stream, i64 %bound) alwaysinline {{
entry:
  %old = load i64, ptr %stream, {CONTEXT}
  %new = add i64 %old, {signed(GAMMA)}
  %mixed = call i64 @mix_high_bits(i64 %new)
  %large = icmp ugt i64 %bound, {SMALL_BOUND}
  br i1 %large, label %rare, label %done, {UNLIKELY}
rare:
  %later = call i64 @accepted(i64 %new, i64 %bound)
  %remixed = call i64 @mix(i64 %later)
  br label %done
done:
  %state = phi i64 [%new, %entry], [%later, %rare]
  %kept = phi i64 [%mixed, %entry], [%remixed, %rare]
  store i64 %state, ptr %stream, {CONTEXT}
  %wide = zext i64 %bound to i128
  %widened = zext i64 %kept to i128
  %product = mul nuw i128 %widened, %wide
  %high = lshr i128 %product, 64
  %drawn = trunc i128 %high to i64
  %within = icmp ult i64 %drawn, %bound
  call void @llvm.assume(i1 %within)
  ret i64 %drawn
}}
declare void @llvm.assume(i1)
"""

# Leaves the answer in the context, and returns 0, or else the Cause of a stop.
HOST = _with_fields("""
define internal i64 @ask(ptr %context, i64 %call) noinline {
  FIELDS
  %callback = load ptr, ptr %host
  %cause = call i64 %callback(i64 %call)
  ret i64 %cause
}
""") + _with_fields(f"""
define internal fastcc i64 @recall(ptr %context, i64 %call, <4 x i64> %words) noinline {{
entry:
  FIELDS
  %scaled = mul <4 x i64> %words, <i64 {signed(GAMMA)}, i64 {signed(MIX_1)}, i64 {signed(MIX_2)}, i64 31>
  %summed = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %scaled)
  %keyed = add i64 %summed, %call
  %hash = mul i64 %keyed, {signed(MIX_1)}
  %home = lshr i64 %hash, {64 - CACHE_BITS}
  %table = load ptr, ptr %host_cache
  br label %probe
probe:
  %step = phi i64 [0, %entry], [%next, %onward]
  %index = xor i64 %home, %step
  %slot = getelementptr [{CACHE_ENTRY} x i64], ptr %table, i64 %index
  %key = getelementptr i64, ptr %slot, i64 1
  %value = getelementptr i64, ptr %slot, i64 {1 + CACHED_WORDS}
  %owner = load i64, ptr %slot
  %held = load <4 x i64>, ptr %key, align 8
  %differs = icmp ne <4 x i64> %held, %words
  %bits = bitcast <4 x i1> %differs to i4
  %alike = icmp eq i4 %bits, 0
  %ours = icmp eq i64 %owner, %call
  %hit = and i1 %alike, %ours
  br i1 %hit, label %found, label %onward, {LIKELY}
onward:
  %next = add i64 %step, 1
  %taken = icmp ne i64 %owner, 0
  %more = icmp ult i64 %next, {_PROBES}
  %go = and i1 %taken, %more
  br i1 %go, label %probe, label %missed
found:
  %known = load i64, ptr %value
  store i64 %known, ptr %host_answer
  ret i64 0
missed:
  store <4 x i64> %words, ptr %host_arguments, align 8
  %cause = call i64 @ask(ptr %context, i64 %call)
  %fine = icmp eq i64 %cause, 0
  br i1 %fine, label %keep, label %done
keep:
  %fresh = load i64, ptr %host_answer
  store i64 %call, ptr %slot
  store <4 x i64> %words, ptr %key, align 8
  store i64 %fresh, ptr %value
  br label %done
done:
  ret i64 %cause
}}
declare i64 @llvm.vector.reduce.add.v4i64(<4 x i64>)
""")  # noqa: E501


def _cached_power(name: str, attribute: str, find: str, work: str) -> str:
    """`find` sets `%first`, the address of an entry, and `work` sets `%result` if that misses."""
    return f"""
define internal i64 @{name}(ptr %table, i64 %site, i64 %base, i64 %exponent) {attribute} {{
entry:
  {find}
  %second = getelementptr i64, ptr %first, i64 1
  %third = getelementptr i64, ptr %first, i64 2
  %held_base = load i64, ptr %first, {POWERS}
  %held_exponent = load i64, ptr %second, {POWERS}
  %same_base = icmp eq i64 %held_base, %base
  %same_exponent = icmp eq i64 %held_exponent, %exponent
  %hit = and i1 %same_base, %same_exponent
  br i1 %hit, label %found, label %missed, {LIKELY}
found:
  %held = load i64, ptr %third, {POWERS}
  %known = xor i64 %held, {float_bits(1.0)}
  ret i64 %known
missed:
  {work}
  %kept = xor i64 %result, {float_bits(1.0)}
  store i64 %base, ptr %first, {POWERS}
  store i64 %exponent, ptr %second, {POWERS}
  store i64 %kept, ptr %third, {POWERS}
  ret i64 %result
}}
"""


# Games raise the same few growth rates to the same few levels, so `pow` has two caches in one
# table: an entry for each place in the code, and behind that one by the hash of the operands.
# Results are kept XORed with 1.0, which makes an empty entry the right one for 0 ** 0.
POWER = _cached_power(
    "power",
    "alwaysinline",
    f"%first = getelementptr [{POWER_ENTRY} x i64], ptr %table, i64 %site",
    "%result = call i64 @hashed_power(ptr %table, i64 0, i64 %base, i64 %exponent) memory(none)",
) + _cached_power(
    "hashed_power",
    f"noinline {ATTRIBUTES}",
    f"""%high = lshr i64 %exponent, 32
  %sum = add i64 %base, %high
  %hash = mul i64 %sum, {signed(GAMMA)}
  %index = lshr i64 %hash, {64 - POWER_BITS}
  %shared = or i64 %index, {1 << POWER_BITS}
  %first = getelementptr [{POWER_ENTRY} x i64], ptr %table, i64 %shared""",
    """%x = bitcast i64 %base to double
  %y = bitcast i64 %exponent to double
  %raised = call double @pow(double %x, double %y)
  %result = bitcast double %raised to i64""",
)
POWER += "declare double @pow(double, double) nobuiltin nounwind willreturn memory(none)"

DECLARATIONS = """
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare ptr @llvm.frameaddress.p0(i32)
declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.ctlz.i64(i64, i1)
declare i64 @llvm.cttz.i64(i64, i1)
declare {i64, i1} @llvm.sadd.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.ssub.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.smul.with.overflow.i64(i64, i64)
"""


def entry_points(first: str) -> str:
    """`step` runs or resumes the first function. `sample` runs trials, and returns the next one.

    A trial that sets `again` starts over, however it ended.
    """
    return _with_fields(f"""
define i64 @step(ptr %context) {ATTRIBUTES} {{
  FIELDS
  %here = call ptr @llvm.frameaddress.p0(i32 0)
  %address = ptrtoint ptr %here to i64
  %room = load i64, ptr %stack
  %floor = sub i64 %address, %room
  store i64 %floor, ptr %stack_floor
  store i64 0, ptr %depth
  %returned = call fastcc {{i8}} {first}(ptr %context) noinline
  %status = extractvalue {{i8}} %returned, 0
  %widened = zext i8 %status to i64
  ret i64 %widened
}}
""") + _with_fields(f"""
define i64 @sample(ptr %context, i64 %key, i64 %start, i64 %end) {ATTRIBUTES} {{
entry:
  FIELDS
  %base = load i64, ptr %arena
  %target = inttoptr i64 %base to ptr
  %source = load ptr, ptr %image
  %size = load i64, ptr %image_bytes
  %free = add i64 %base, %size
  %changes = icmp ugt i64 %size, 8
  %counts = load ptr, ptr %ends
  br label %test
test:
  %number = phi i64 [%start, %entry], [%next, %finished]
  %more = icmp slt i64 %number, %end
  br i1 %more, label %begin, label %leave
begin:
  store volatile i64 %number, ptr %trial
  %spaced = mul i64 %number, {signed(GAMMA)}
  %keyed = add i64 %spaced, %key
  %state = call i64 @mix(i64 %keyed)
  store i64 %state, ptr %stream
  store i64 %free, ptr %top
  br i1 %changes, label %restore, label %play
restore:
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 %size, i1 false)
  br label %play
play:
  %status = call i64 @step(ptr %context)
  %asked = load i64, ptr %again
  %over = icmp ne i64 %asked, 0
  br i1 %over, label %begin, label %ended
ended:
  %done = icmp eq i64 %status, 0
  br i1 %done, label %finished, label %leave
finished:
  %count = load i64, ptr %recorded
  %index = sub i64 %number, %start
  %mark = getelementptr i64, ptr %counts, i64 %index
  store i64 %count, ptr %mark
  %next = add i64 %number, 1
  br label %test
leave:
  ret i64 %number
}}
""")
