"""The operations that give a type, each written so that any operands have one right result.

The sign of a zero and the bits of a NaN are not specified, so no operation here depends on them.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from datatypes import INT, INTEGERS, LONG, REALS, UINT, WIDTHS, Number

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
COMPONENTS = "0123456789abcdef"


class Operation(NamedTuple):
    template: str
    operands: tuple[Number, ...]


def calls(names: str, *operands: Number) -> Iterator[Operation]:
    holes = ", ".join(f"${i}" for i in range(len(operands)))
    return (Operation(f"{name}({holes})", operands) for name in names.split())


def wrapping(t: Number, operator: str) -> str:
    """Signed overflow is undefined, and a narrow scalar is promoted to a signed int."""
    if t.width == 1 and t.bits < 32:
        return f"(uint)$0 {operator} (uint)$1"
    if t.is_signed:
        return f"as_{t}(as_{t.unsigned}($0) {operator} as_{t.unsigned}($1))"
    return f"$0 {operator} $1"


def integer_operators(t: Number) -> Iterator[Operation]:
    half = t.constant(t.bits // 2)
    one = t.constant(1)
    templates = [wrapping(t, operator) for operator in ("+", "+", "-", "*", "<<")]
    templates += ["$0 & $1", "$0 | $1", "$0 ^ $1", "~$0 ^ $1", "$0 >> $1"]
    templates += [f"($0 >> {one}) + ($1 >> {one})", f"($0 >> {half}) * ($1 >> {half})"]
    for operator in "/%":
        templates.append(f"$0 {operator} (($1 & {t.constant(126)}) + {one})")
        templates.append(f"($0 {operator} {t.constant(7)}) ^ $1")
        if t.width == 1:  # it would trap in the work-items that do not take it
            templates.append(f"$1 > 0 ? $0 {operator} $1 : $0")
    for template in templates:
        is_promoted = t.width == 1 and t.bits < 32
        yield Operation(f"({t})({template})" if is_promoted else f"({template})", (t, t))


def real_operators(t: Number) -> Iterator[Operation]:
    for operator in "++-**":
        yield Operation(f"($0 {operator} $1)", (t, t))
    yield Operation("(-$0)", (t,))
    if t.bits == 64:  # those of float need not be rounded correctly
        yield Operation("($0 / (fabs($1) + 0.5))", (t, t))
        yield Operation("sqrt(fabs($0))", (t,))


def integer_built_ins(t: Number) -> Iterator[Operation]:
    yield from calls("clz popcount", t)
    yield from calls("min max hadd rhadd mul_hi rotate", t, t)
    yield from calls("bitselect", t, t, t)
    if t.element == LONG:  # Oclgrind gets mad_sat wrong, and the others at LONG_MIN
        yield from (Operation(f"{each}_sat($0, $1 | 1)", (t, t)) for each in ("add", "sub"))
    else:
        yield from calls("add_sat sub_sat", t, t)
        yield from calls("mad_sat", t, t, t)
    yield Operation(f"clamp($0, min($1, {t.constant(9)}), max($2, {t.constant(9)}))", (t, t, t))
    if not t.is_signed:
        yield from calls("mad_hi", t, t, t)
        yield from calls("abs", t.signed)
        yield from calls("abs_diff", t.signed, t.signed)
        yield from calls("abs_diff", t, t)
    if t.bits > 8:
        half = replace(t, bits=t.bits // 2)
        yield from calls("upsample", half, half.unsigned)
    if t.bits == 32:
        yield Operation("mul24($0 >> 17, $1 >> 17)", (t, t))
        yield Operation("mad24($0 >> 17, $1 >> 17, $2 >> 2)", (t, t, t))


def real_built_ins(t: Number) -> Iterator[Operation]:
    yield from calls("fabs floor ceil trunc rint round sign", t)
    yield from calls("fmin fmax fdim", t, t)
    yield from calls("fma", t, t, t)
    yield Operation(f"copysign($0, convert_{t}($1))", (t, t.signed))
    yield Operation("ldexp($0, $1 % 9)", (t, INT.times(t.width)))


def choices(t: Number) -> Iterator[Operation]:
    yield from calls("select", t, t, t.signed)
    yield from calls("select", t, t, t.unsigned)
    result = "" if t.width > 1 or t.bits >= 32 else f"({t})"
    for comparison in COMPARISONS:
        yield Operation(f"{result}($0 {comparison} $1 ? $2 : $3)", (t, t, t, t))
    if t == t.signed and t.width > 1:
        for operator in COMPARISONS:
            yield Operation(f"($0 {operator} $1)", (t, t))
        for operator in ("&&", "||"):  # Oclgrind gets them wrong if one side is a constant
            yield Operation(f"(($0 & ({t})(small)) {operator} ($1 & ({t})(small)))", (t, t))
        yield Operation("(!$0)", (t,))
    for real in (each.times(t.width) for each in REALS):
        if t == (INT if t.width == 1 else real.signed):
            yield from calls("isnan isfinite", real)
            yield from calls("isless isnotequal islessgreater isunordered", real, real)


def once_rounded(source: Number, t: Number) -> str:
    """An operand to convert. Oclgrind goes from long to float through double, and rounds twice."""
    is_at_risk = t.is_real and not source.is_real and source.bits > t.bits
    return "($0 >> 11)" if is_at_risk else "$0"


def conversions(t: Number) -> Iterator[Operation]:
    for source in (each.times(t.width) for each in INTEGERS):
        if t.is_real:
            operand = once_rounded(source, t)
            for mode in ROUNDINGS:
                yield Operation(f"convert_{t}{mode}({operand})", (source,))
        else:
            yield from calls(f"convert_{t} convert_{t}_sat", source)
    for source in (each.times(t.width) for each in REALS):
        for mode in ROUNDINGS:
            if t.is_real:
                yield from calls(f"convert_{t}{mode}", source)
            else:  # Oclgrind saturates a NaN, which should give 0
                operand = f"fmax($0, ({source})(-INFINITY))"
                yield Operation(f"convert_{t}_sat{mode}({operand})", (source,))
    if not t.is_real and t.width != 3:
        reshaped = (each.times(width) for each in INTEGERS for width in WIDTHS if width != 3)
        yield from (Operation(f"as_{t}($0)", (each,)) for each in reshaped if each.size == t.size)


def rearrangements(t: Number) -> Iterator[Operation]:
    if t.width in (1, 2, 4, 8):
        for half in ("lo", "hi", "even", "odd"):
            yield Operation(f"($0).{half}", (t.times(2 * t.width),))
    if t.width in (2, 4, 8):
        yield from calls("shuffle", t.times(4), t.unsigned)
        yield from calls("shuffle2", t.times(2), t.times(2), t.unsigned)
    for first in WIDTHS:
        if t.width - first in WIDTHS:
            yield Operation(f"(({t})($0, $1))", (t.times(first), t.times(t.width - first)))
    if t.width > 1:
        yield Operation(f"($0).s{COMPONENTS[t.width - 1 :: -1]}", (t,))
        yield Operation(f"(({t})($0))", (t.element,))
    if t == INT:
        yield from calls("any all", INT.times(4))
    if t == UINT:
        yield Operation("(uint)any($0 > $1)", (t.times(3), t.times(3)))


@cache
def operations(family: str, t: Number) -> tuple[Operation, ...]:
    makers = {
        "operators": real_operators if t.is_real else integer_operators,
        "built-ins": real_built_ins if t.is_real else integer_built_ins,
        "choices": choices,
        "conversions": conversions,
        "vectors": rearrangements,
    }
    return tuple(makers[family](t))
