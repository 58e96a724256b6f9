"""Integers that are affine in the ids, which a compiler turns into vector loads and loop bounds."""

from dataclasses import dataclass
from math import gcd, prod

from datatypes import CHAR, INT, LONG, SHORT, UCHAR, UINT, ULONG, USHORT, Number
from scope import Bounded, Dice

SMALL = 1 << 16  # sums of a few multiples of such integers overflow nothing


@dataclass(frozen=True)
class Range:
    dims: int
    group: tuple[int, ...]
    groups: tuple[int, ...]

    @property
    def whole(self) -> tuple[int, ...]:
        return tuple(size * count for size, count in zip(self.group, self.groups, strict=True))

    @property
    def group_items(self) -> int:
        return prod(self.group)

    @property
    def items(self) -> int:
        return prod(self.whole)

    def linear(self, function: str, size: str) -> str:
        text = f"{function}({self.dims - 1})"
        for dim in reversed(range(self.dims - 1)):
            text = f"({text} * {size}({dim}) + {function}({dim}))"
        return text

    def integers(self, sees_groups: bool) -> tuple[Bounded, ...]:
        """What the work-item functions return. Those that vary along x are listed more often."""
        found = [Bounded("item", 0, self.items - 1)]
        found.append(Bounded("get_global_size(0)", self.whole[0], self.whole[0], True))
        dims = [0, 0, 0, *range(1, min(self.dims + 1, 3))]
        found += [Bounded(f"get_global_id({dim})", 0, self.whole[dim] - 1) for dim in dims]
        if sees_groups:
            found += [Bounded(f"get_local_id({dim})", 0, self.group[dim] - 1) for dim in dims]
            found += [Bounded(f"get_group_id({d})", 0, self.groups[d] - 1, True) for d in dims[2:]]
            found.append(Bounded("get_local_size(0)", self.group[0], self.group[0], True))
            found.append(Bounded("member", 0, self.group_items - 1))
        return tuple(found)


def random_range(dice: Dice) -> Range:
    dims = dice.choice((1, 1, 2, 2, 3))
    while True:
        width = dice.choice((8, 16, 32, 64, dice.randint(1, 9), dice.randint(9, 40)))
        group = [width] + [dice.randint(1, 4) if dim < dims else 1 for dim in (1, 2)]
        groups = [dice.randint(1, 3) if dim < dims else 1 for dim in (0, 1, 2)]
        shape = Range(dims, tuple(group), tuple(groups))
        if shape.items <= 144:
            return shape


def typed(text: str, t: Number, least: int, greatest: int, is_uniform: bool) -> Bounded:
    if least < t.least or greatest > t.greatest:
        least, greatest = t.least, t.greatest
    return Bounded(text, least, greatest, is_uniform)


def sum_of_multiples(dice: Dice, integers: list[Bounded]) -> Bounded:
    t = dice.choice((INT, INT, UINT, LONG, ULONG))
    least = greatest = offset = dice.choice((0, 0, 0, 1, -1, dice.randint(-9, 40)))
    terms = []
    chosen = dice.choices(integers, k=dice.choice((1, 1, 2, 2, 3)))
    for each in chosen:
        factor = dice.choice((1, 1, 1, 1, 1, -1, 2, 3, 4, dice.randint(5, 17)))
        term = f"({t}){each.text}"
        if factor in (2, 4) and each.least >= 0:
            term = dice.choice((f"({term} << {factor // 2})", f"{term} * {factor}"))
        elif factor != 1:
            term = f"-{term}" if factor == -1 else f"{term} * {factor}"
        terms.append(term)
        least += min(each.least * factor, each.greatest * factor)
        greatest += max(each.least * factor, each.greatest * factor)
    text = " + ".join(terms) + (f" + {offset}" if offset else "")
    return typed(f"({text})", t, least, greatest, all(each.is_uniform for each in chosen))


def wrapped(dice: Dice, inner: Bounded) -> Bounded:
    """Narrows it so that it wraps between two work-items, and moves one side of that near 0."""
    t = dice.choice((CHAR, UCHAR, SHORT, USHORT, INT, UINT))
    distance = dice.randint(0, min(inner.greatest, 20)) if inner.greatest > 0 else 0
    bias = f"{(t.greatest - distance) % (1 << 32)}u"
    if dice.chance(0.3):  # the same from an argument, which the compiler cannot see
        bias = f"(edge + {(t.greatest + 1) % (1 << 32)}u)"
    text = f"({t})((uint){inner.text} + {bias})"
    shift = dice.choice((-t.least, -t.least, 30 - t.greatest, 0))
    if shift:
        text = f"(({INT if t.bits < 32 else LONG}){text} + {shift})"
    return Bounded(text, t.least + shift, t.greatest + shift, inner.is_uniform)


def bent(dice: Dice, inner: Bounded, uniforms: list[Bounded]) -> Bounded:
    """Affine in stretches, whose ends a vector of work-items may straddle."""
    t = dice.choice((INT, INT, UINT, LONG, ULONG))
    whole = typed(f"({t}){inner.text}", t, inner.least, inner.greatest, inner.is_uniform)
    x, least, greatest = whole.text, whole.least, whole.greatest
    number = dice.choice((1, 3, 7, 8, 15, 16, 31, 32, 63, dice.randint(1, 70)))
    other = Bounded(str(number), number, number)
    if dice.chance(0.4):
        other = dice.choice([each for each in uniforms if each.least > 0])
    y, limit, count = f"({t}){other.text}", other.greatest, dice.randint(1, 6)
    ones = (1 << max(abs(least), abs(greatest), limit).bit_length()) - 1
    any_bits = -ones - 1 if least < 0 else 0, ones
    either = min(least, 0), max(greatest, limit)
    text, (least, greatest) = dice.choice(
        (
            (f"{x} >> {count}", (least >> count, greatest >> count)),
            (f"{x} >> ({y} & 7)", either),
            (f"{x} / {y}", either),
            (f"{x} % {y}", (-limit if least < 0 else 0, limit - 1)),
            (f"{x} & {y}", (0, limit)),
            (f"{x} & ~{y}", any_bits),
            (f"{x} | {y}", any_bits),
            (f"{x} ^ {y}", any_bits),
            (f"~{x}", (-greatest - 1, -least - 1)),
            (f"min({x}, {y})", (min(least, 0), limit)),
            (f"max({x}, {y})", (0, max(greatest, limit))),
            (
                f"{x} {dice.choice(('<', '>', '==', '!='))} {y} ? {x} : ({t}){count - 1}",
                (either[0], max(greatest, count)),
            ),
        )
    )
    return typed(f"({text})", t, least, greatest, inner.is_uniform)


def affine(dice: Dice, integers: tuple[Bounded, ...], is_uniform: bool) -> Bounded:
    usable = [each for each in integers if each.is_uniform or not is_uniform]
    small = [each for each in usable if each.least > -SMALL and each.greatest < SMALL]
    result = dice.choice(usable)
    if dice.chance(0.7):
        result = sum_of_multiples(dice, small)
        if dice.has("wrapping") and dice.chance(0.4):
            result = wrapped(dice, result)
    while dice.has("bending") and dice.chance(0.35):
        result = bent(dice, result, [each for each in small if each.is_uniform])
    return result


def confined(dice: Dice, index: Bounded, length: int) -> str:
    """An index below `length`."""
    if index.least >= 0 and index.greatest < length:
        return index.text
    if index.least < 0 and index.greatest - index.least < length:
        return f"((int){index.text} + {-index.least})"
    return dice.choice(
        (
            f"({index.text} & {(1 << length.bit_length() - 1) - 1})",
            f"((uint){index.text} % {length})",
            f"min((uint){index.text}, {length - 1}u)",
            f"clamp((int){index.text}, 0, {length - 1})",
        )
    )


def is_within(index: Bounded, length: int) -> str:
    below = f"{index.text} < {length}"
    return f"{index.text} >= 0 && {below}" if index.least < 0 else below


def own_slot(dice: Dice, owner: str, owners: int, length: int) -> str:
    """An index below `length` that differs for each value of `owner`, which is below `owners`."""
    step = dice.choice([each for each in (3, 5, 7, 11) if gcd(each, owners) == 1])
    stride = length // owners
    return dice.weighted(
        (4, owner),
        (1, f"{length - 1} - {owner}"),
        (1, f"{owner} + {dice.randint(0, length - owners)}"),
        (1, f"({owner} + {dice.randint(1, 9)}) % {owners}"),
        (1, f"{owner} * {step} % {owners}"),
        (owners % 2 == 0, f"{owner} ^ 1"),
        (3 * (stride > 1), f"{owner} * {stride} + {dice.randrange(stride)}"),
        (9 * (length >= 256), f"(uchar)({owner} + {dice.randint(230, 255)})"),
        (9 * (length >= 256), f"(char)({owner} + {dice.randint(100, 127)}) + 128"),
    )
