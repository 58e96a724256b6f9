"""Expressions without side effects, and the places that they read."""

from dataclasses import dataclass, replace

from datatypes import INT, UINT, WIDTHS, Array, Number, Record, Type
from indices import affine, confined, is_within
from operations import COMPARISONS, COMPONENTS, Operation, once_rounded, operations
from scope import Bounded, Dice, Place, Scope
from tree import Code, Text, fill, join

INPUT_BYTES = 8192


def checksum(value: Text, t: Number) -> Code:
    """A uint that depends on all of `value`, but for the sign of a zero and the bits of a NaN."""
    terms = []
    for i in range(t.width):
        term = f"$0.s{COMPONENTS[i]}" if t.width > 1 else "$0"
        if t.is_real:
            term = f"as_{t.element.unsigned}({term} == {term} ? {term} + 0 : 1)"
        term = f"(uint)((ulong){term} * 0x100000001 >> 32)" if t.bits == 64 else f"(uint){term}"
        terms.append(f"{term} * {2 * i + 1}u" if i else term)
    return fill(f"({' + '.join(terms)})", value)


@dataclass(frozen=True)
class Expressions:
    """Makes those that are valid in `scope`, and uniform if it is asked to."""

    dice: Dice
    scope: Scope
    is_uniform: bool = False

    def value(self, t: Number, depth: int = 2) -> Code:
        dice = self.dice
        if not self.is_uniform and dice.chance(0.08):
            return replace(self, is_uniform=True).value(t, depth)
        if depth <= 0 or dice.chance(0.2):
            return Code("$0", [self.leaf(t, depth)], [t.constant(1)])
        template, operand_types = self.operation(t)
        operands = [self.value(each, depth - 1) for each in operand_types]
        alike = [part for part, each in zip(operands, operand_types, strict=True) if each == t]
        return Code(template, operands, [t.constant(1), *alike])

    def operation(self, t: Number) -> Operation:
        dice = self.dice
        optional = ("built-ins", "choices", "conversions", "vectors")
        family = dice.weighted((2, "operators"), *((dice.has(each), each) for each in optional))
        return dice.choice(operations(family, t))

    def leaf(self, t: Number, depth: int) -> Text:
        dice = self.dice
        places = self.readable()
        kind = dice.weighted((7 * bool(places), "place"), (3, "load"), (2, "id"), (1.5, "literal"))
        if kind == "literal":
            return self.literal(t)
        if kind == "load":
            return self.load(t, depth)
        if kind == "id":
            return self.converted(f"(int){self.affine().text}", INT, t)
        alike = [each for each in places if each.type == t]
        whole = dice.choice(alike if alike and dice.chance(0.5) else places)
        place, source = self.number_in(whole, depth)
        return self.converted(place.text, source, t)

    def readable(self) -> list[Place]:
        places = (*self.scope.variables, *self.scope.constants, *self.scope.shared * 2)
        return [each for each in places if each.is_uniform or not self.is_uniform]

    def literal(self, t: Number) -> str:
        dice = self.dice
        if t.width > 1 and dice.chance(0.5):
            return f"(({t})({', '.join(self.literal(t.element) for _ in range(t.width))}))"
        if t.is_real:
            return t.constant(dice.randint(-999, 999) / dice.choice((1, 2, 8, 10, 1000)))
        small, anything = dice.randint(max(t.least, -9), 9), dice.randint(t.least, t.greatest)
        return t.constant(dice.choice((small, small, anything, anything, t.least, t.greatest)))

    def converted(self, value: Text, source: Number, t: Number) -> Text:
        if source.width > 1 and source.width != t.width:
            picked = self.dice.choices(COMPONENTS[: source.width], k=t.width)
            value = fill(f"($0).s{''.join(picked)}", value)
            source = source.times(t.width)
        target = t.times(source.width)
        if source.is_real and not t.is_real:
            value = fill(f"convert_{target}(fmin(fabs($0), {source.constant(127)}))", value)
        elif source != target:
            operand = once_rounded(source, target)
            is_cast = target.width == 1
            value = fill(
                f"(({target}){operand})" if is_cast else f"convert_{target}({operand})", value
            )
        return value if target == t else fill(f"(({t})($0))", value)

    def load(self, t: Number, depth: int) -> Text:
        """From the input. A guarded load would be out of bounds in the work-items that skip it."""
        dice = self.dice
        stored = t.signed if t.is_real else t
        length = INPUT_BYTES // stored.size - 1
        template = "in[$0]" if stored == UINT else f"((global const {stored} *)in)[$0]"
        if t.width > 1 and dice.chance(0.5):
            template = f"vload{t.width}($0, (global const {stored.element} *)in + 1)"
        if dice.chance(0.3):
            index = self.affine()
            guard = is_within(index, dice.choice((length, dice.randint(1, 40))))
            loaded = fill(
                f"({t.signed if t.is_real else t})({guard} ? {template} : $1)",
                index.text,
                self.literal(stored),
            )
        else:
            loaded = fill(template, self.index(length, depth))
        return fill(f"(convert_{t}($0) * {t.constant(0.0625)})", loaded) if t.is_real else loaded

    def affine(self) -> Bounded:
        return affine(self.dice, self.scope.integers, self.is_uniform)

    def index(self, length: int, depth: int = 1) -> Code:
        dice = self.dice
        kind = dice.weighted((1, "fixed"), (4, "affine"), (2 * (depth >= 0), "scattered"))
        if kind == "scattered":
            return Code(f"($0 % {length})", [self.value(UINT, min(depth, 1) - 1)], ["0"])
        text = confined(dice, self.affine(), length) if kind == "affine" else dice.randrange(length)
        return Code(str(text), simpler=["0"])

    def part_of(self, place: Place, depth: int) -> Place:
        if isinstance(place.type, Array):
            text = fill("$0[$1]", place.text, self.index(place.type.length, depth))
            return replace(place, text=text, type=place.type.element)
        assert isinstance(place.type, Record)
        i = self.dice.randrange(len(place.type.members))
        # A pointer into a union would break the rules of aliasing.
        is_addressable = place.is_addressable and not place.type.is_union
        text = fill(f"$0.m{i}", place.text)
        return replace(place, text=text, type=place.type.members[i], is_addressable=is_addressable)

    def number_in(self, place: Place, depth: int = 1) -> tuple[Place, Number]:
        while not isinstance(place.type, Number):
            place = self.part_of(place, depth)
        return place, place.type

    def selection(self, vector: Text, t: Number) -> tuple[Text, Number]:
        """Some components of a vector, which can be assigned to."""
        dice = self.dice
        if t.width in (4, 8, 16) and dice.chance(0.3):
            half = fill(f"$0.{dice.choice(('lo', 'hi', 'even', 'odd'))}", vector)
            halved = t.times(t.width // 2)
            return self.selection(half, halved) if dice.chance(0.5) else (half, halved)
        width = dice.choice([each for each in WIDTHS if each <= t.width])
        prefix, names = ("", "xyzw") if t.width <= 4 else ("s", COMPONENTS)
        picked = dice.sample(names[: t.width], width)
        return fill(f"$0.{prefix}{''.join(picked)}", vector), t.times(width)

    def initializer(self, datatype: Type, depth: int = 2) -> Text:
        if isinstance(datatype, Number):
            return self.value(datatype, depth)
        if isinstance(datatype, Array):
            parts: list[Type] = [datatype.element] * self.dice.randint(1, min(datatype.length, 4))
        else:
            parts = list(datatype.members[: 1 if datatype.is_union else None])
        return fill("{$0}", join(", ", (self.initializer(each, 0) for each in parts)))

    def condition(self, depth: int = 1) -> Code:
        dice = self.dice
        if not self.is_uniform and dice.chance(0.2):
            return replace(self, is_uniform=True).condition(depth)
        kind = dice.weighted((3, "id"), (2, "bit"), (2, "order"), (depth, "logic"), (0.5, "hidden"))
        parts: list[Text] = []
        if kind == "id":
            template = self.comparison_of_ids()
        elif kind == "bit":
            template = dice.choice(("($0 & 1)", "($0 % 3 != 0)", "($0 % 5 == 1)", "!($0 & 4)"))
            parts = [self.value(UINT, depth)]
        elif kind == "order":
            t = dice.choice(dice.numbers).element
            template = f"($0 {dice.choice(COMPARISONS[:4])} $1)"
            parts = [self.value(t, depth), self.value(t, 0)]
        elif kind == "logic":
            template = dice.choice(("($0 && $1)", "($0 || $1)", "(!$0 != !$1)"))
            parts = [self.condition(depth - 1), self.condition(depth - 1)]
        else:  # as uniform as its part, though no compiler can tell
            template, parts = "(item < small + 200 && $0)", [self.condition(0)]
        return Code(template, parts, ["1", "0", *(parts if kind in ("logic", "hidden") else ())])

    def comparison_of_ids(self) -> str:
        dice = self.dice
        left = self.affine()
        right = str(dice.randint(max(left.least, -20), max(min(left.greatest, 70), left.least, 0)))
        if dice.chance(0.5):
            bound = affine(dice, self.scope.integers, self.is_uniform or dice.chance(0.8))
            right = dice.choice(("", "(int)", "(uint)")) + bound.text
        sides = (left.text, right) if dice.chance(0.8) else (right, left.text)
        return f"({sides[0]} {dice.choice(('<', '<', *COMPARISONS))} {sides[1]})"
