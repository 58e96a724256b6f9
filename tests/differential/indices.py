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

    def integers(self) -> tuple[Bounded, ...]:
        """What the work-item functions return. Those of dimension 0 are listed more often."""
        found = []
        for dim in [0, *range(min(self.dims + 1, 3))]:
            whole, group, groups = self.whole[dim], self.group[dim], self.groups[dim]
            ids = [Bounded(f"get_global_id({dim})", 0, whole - 1)]
            ids += [Bounded(f"get_local_id({dim})", 0, group - 1)]
            found += ids * (2 if dim == 0 else 1)
            found.append(Bounded(f"get_group_id({dim})", 0, groups - 1, True))
        found.append(Bounded("get_local_size(0)", self.group[0], self.group[0], True))
        found.append(Bounded("get_global_size(0)", self.whole[0], self.whole[0], True))
        found += [Bounded("item", 0, self.items - 1), Bounded("member", 0, self.group_items - 1)]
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


def affine(dice: Dice, integers: tuple[Bounded, ...], is_uniform: bool) -> Bounded:
    usable = [each for each in integers if each.is_uniform or not is_uniform]
    if dice.chance(0.25):
        return dice.choice(usable)
    small = [each for each in usable if each.least > -SMALL and each.greatest < SMALL]
    result = sum_of_multiples(dice, small)
    return wrapped(dice, result) if dice.has("wrapping") and dice.chance(0.4) else result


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
