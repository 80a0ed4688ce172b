"""Lowers the `match` statement to a chain of tests, where a failed one jumps to the next case."""

import ast
from collections import deque
from functools import partial

from oddsmith.compiler.frontend.analysis import classes
from oddsmith.compiler.frontend.core import values
from oddsmith.compiler.frontend.core.builder import Builder
from oddsmith.compiler.frontend.core.frames import NOTHING, Label, Unreachable
from oddsmith.compiler.frontend.operations import (
    attributes,
    comparisons,
    containers,
    operators,
    subscripts,
    variables,
)
from oddsmith.compiler.frontend.syntax import expressions
from oddsmith.compiler.ir.model import Value, Word
from oddsmith.compiler.ir.ops import Op

_MATCH_THEMSELVES = (bool, dict, float, frozenset, int, list, set, str, tuple)


def match_statement(b: Builder, node: ast.Match) -> None:
    subject, done = b.evaluate(node.subject), b.label()

    def one_case(case: ast.match_case, failed: Label) -> None:
        _match(b, case.pattern, subject, failed)
        if case.guard:
            expressions.proceed_if(b, case.guard, True, failed)
        b.execute(case.body)

    def all_cases() -> None:
        for case in node.cases:
            failed = b.label()
            b.attempt(done, partial(one_case, case, failed))
            b.arrive(failed)

    b.attempt(done, all_cases)
    b.arrive(done, variables.live_after(b, node))


def _unless(b: Builder, test: Word, failed: Label) -> None:
    if not b.leave_if(b.negate(test), failed):
        raise Unreachable


def _match(b: Builder, pattern: ast.pattern, subject: Value, failed: Label) -> Value:
    match pattern:
        case ast.MatchValue():
            equal = comparisons.rich(b, "eq", subject, b.evaluate(pattern.value))
            _unless(b, operators.truth(b, equal), failed)
        case ast.MatchSingleton():
            wanted = b.constant(pattern.value, "a constant")
            _unless(b, comparisons.identical(b, subject, wanted), failed)
        case ast.MatchAs() | ast.MatchStar():
            if inner := getattr(pattern, "pattern", None):
                _match(b, inner, subject, failed)
            if pattern.name:
                variables.store(b, pattern.name, subject)
        case ast.MatchOr():
            _alternatives(b, pattern.patterns, subject, failed)
        case ast.MatchSequence():
            values.dispatch(b, subject, lambda one: _sequence(b, pattern.patterns, one, failed))
        case ast.MatchClass():
            values.dispatch(b, subject, lambda one: _instance(b, pattern, one, failed))
        case ast.MatchMapping(rest=None):
            values.dispatch(b, subject, lambda one: _mapping(b, pattern, one, failed))
        case _:
            raise b.refuse("`**` in a pattern", "read the other keys from the dict")
    return NOTHING


def _alternatives(b: Builder, patterns: list[ast.pattern], subject: Value, failed: Label) -> None:
    matched = b.label()

    def in_turn() -> None:
        for pattern in patterns[:-1]:
            following = b.label()
            b.attempt(matched, partial(_match, b, pattern, subject, following))
            b.arrive(following)
        _match(b, patterns[-1], subject, failed)

    b.attempt(matched, in_turn)
    b.arrive(matched)


def _sequence(b: Builder, patterns: list[ast.pattern], subject: Value, failed: Label) -> Value:
    _unless(b, int(issubclass(values.class_of(subject.type), list | tuple | range | deque)), failed)
    stars = [isinstance(each, ast.MatchStar) for each in patterns]
    star, count = stars.index(True) if any(stars) else None, len(patterns)
    [size] = b.run(len, subject).words
    _unless(b, b.op(Op.EQ, size, count) if star is None else b.op(Op.LE, count - 1, size), failed)
    for pattern, part in zip(patterns, containers.unpacked(b, subject, count, star)):
        _match(b, pattern, part, failed)
    return NOTHING


def _instance(b: Builder, pattern: ast.MatchClass, subject: Value, failed: Label) -> Value:
    cls = values.known(b, b.evaluate(pattern.cls))
    if not isinstance(cls, type):
        raise b.refuse("a pattern whose class varies", "use isinstance()")
    _unless(b, int(issubclass(values.class_of(subject.type), cls)), failed)
    if cls in _MATCH_THEMSELVES and len(pattern.patterns) == 1:
        return _match(b, pattern.patterns[0], subject, failed)
    names = getattr(cls, "__match_args__", ())
    if len(pattern.patterns) > len(names):
        raise b.fail(TypeError)
    pairs = [*zip(names, pattern.patterns), *zip(pattern.kwd_attrs, pattern.kwd_patterns)]
    for name, inner in pairs:
        _unless(b, b.run(hasattr, subject, values.literal(b, name)).words[0], failed)
        _match(b, inner, attributes.get(b, subject, name), failed)
    return NOTHING


def _mapping(b: Builder, pattern: ast.MatchMapping, subject: Value, failed: Label) -> Value:
    _unless(b, int(issubclass(values.class_of(subject.type), dict)), failed)
    cls = values.class_of(subject.type)
    if any(classes.is_users_method(cls, name) for name in ("get", "__getitem__", "__contains__")):
        raise b.refuse(f"matching a {cls.__name__}, which reads its own way,", "test its keys")
    for key_node, inner in zip(pattern.keys, pattern.patterns):
        key = b.evaluate(key_node)
        _unless(b, comparisons.contains(b, subject, key), failed)
        _match(b, inner, subscripts.get(b, subject, key), failed)
    return NOTHING
