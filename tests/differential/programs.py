"""Whole programs. Each is a kernel with its own types, tables, helpers, range and arguments."""

from dataclasses import dataclass, replace
from math import prod

from datatypes import INT, INTEGERS, REALS, UINT, Array, Number, Record, Type, declare
from expressions import Expressions
from indices import own_slot, random_range
from scope import Bounded, Dice, Place, Scope, Sink
from statements import ATOMICS, CHECKSUM, FENCES, SURROUNDINGS, Statements
from tree import Code, Text, fill, indented, lines, optional

SCRATCH_BYTES = 8192
STORE_CHECKSUM = "out[item] = h ^ path;"
PREAMBLE = "#pragma OPENCL FP_CONTRACT OFF\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"


@dataclass(frozen=True)
class Program:
    name: str
    code: Code

    def source(self) -> str:
        return indented(str(self.code))


def file_of(programs: list[Program]) -> str:
    return "\n".join([PREAMBLE, *(each.source() for each in programs)])


def random_number(dice: Dice) -> Number:
    element = dice.choice(REALS if dice.has("reals") and dice.chance(0.5) else INTEGERS)
    if dice.has("vectors") and dice.chance(0.6):
        return element.times(dice.weighted((6, 2), (4, 3), (6, 4), (2, 8), (1, 16)))
    return element


def random_record(dice: Dice, name: str) -> Record:
    if dice.chance(0.3):
        size = dice.choice((8, 16))
        views = [(each, size // each.size) for each in dice.sample(INTEGERS, 3)]
        members = (t.times(n) if dice.chance(0.3) else Array(t, n) for t, n in views)
        return Record(name, tuple(members), is_union=True)
    parts: list[Type] = [*dice.numbers, *dice.records, dice.choice(INTEGERS)]
    parts.append(Array(dice.choice(dice.numbers), dice.randint(2, 4)))
    return Record(name, tuple(dice.choices(parts, k=dice.randint(1, 4))))


class Builder:
    def __init__(self, seed: int, without: frozenset[str]) -> None:
        self.dice = dice = Dice(seed, without)
        self.name = f"p{seed}"
        self.range = random_range(dice)
        self.small = dice.randint(1, self.range.whole[0] + 2)
        self.output_words = self.range.items  # the checksums come first
        self.top: list[Text] = []
        self.prologue: list[Text] = []

        dice.numbers += [dice.choice((INT, UINT)), random_number(dice), random_number(dice)]
        for _ in range(dice.randint(1, 2) * dice.has("records")):
            dice.records.append(random_record(dice, dice.new_name(f"{self.name}_t")))
            self.top.append(optional(dice.records[-1].definition()))
        argument = Bounded("small", self.small, self.small, True)
        self.sees_groups = dice.has("groups") or dice.has("barriers")
        integers = (*self.range.integers(self.sees_groups), argument, argument)
        self.scope = Scope(integers=integers, constants=(Place("path", UINT),))
        if dice.has("arrays") and dice.chance(0.4):
            self.add_table()
        self.statements = Statements(dice, self.range, self.name, self.scope)

    def add_table(self) -> None:
        dice = self.dice
        t, name = dice.choice(dice.numbers), f"{self.name}_table"
        values = [Expressions(dice, self.scope).literal(t) for _ in range(dice.randint(2, 7))]
        self.top.append(optional(f"constant {t} {name}[] = {{{', '.join(values)}}};"))
        table = Place(name, Array(t, len(values)), is_uniform=True)
        self.scope = replace(self.scope, constants=(*self.scope.constants, table))

    def region(self, t: Number, length: int) -> str:
        """A part of the output that is used through one type only."""
        start = -(-self.output_words // 32) * 32
        self.output_words = start + -(-t.size * length // 4)
        return f"(global {t} *)(out + {start})"

    def stored_type(self) -> Number:
        """One whose every bit is specified."""
        t = self.dice.choice(self.dice.numbers)
        return (t.signed if t.is_real else t).times(2 if t.width == 3 else min(t.width, 4))

    def add_output(self) -> None:
        dice = self.dice
        t, name, items = self.stored_type(), dice.new_name("o"), self.range.items
        length = dice.choice((items, items + 9, 2 * items, 3 * items, 256))
        slot = own_slot(dice, "item", items, length)
        if t.width > 1 and dice.chance(0.4):
            t = t.times(dice.choice((2, 3, 4)))
            region = self.region(t.element, length * t.width + 1)
            sink = Sink(f"vstore{t.width}($0, {slot}, {region} + 1);", t)
        else:
            self.prologue.append(optional(f"global {t} *{name} = {self.region(t, length)};"))
            self.scope = self.scope.with_variable(Place(f"{name}[{slot}]", t, space="global"))
            sink = Sink(f"{name}[{slot}] = $0;", t)
        self.scope = replace(self.scope, sinks=(*self.scope.sinks, sink))

    def add_counters(self) -> None:
        """Each array has one operation, so that the order of the work-items does not matter."""
        dice = self.dice
        t, length = dice.choice((INT, UINT)), dice.choice((1, 3, 16))
        counter = f"{self.region(t, length)} + $1"
        template = f"atomic_{dice.choice(ATOMICS)}({counter}, $0);"
        if dice.chance(0.25):  # whoever draws them, the tickets are the same
            template = f"atomic_add({self.region(t, 1)}, atomic_inc({counter}));"
        self.scope = replace(self.scope, sinks=(*self.scope.sinks, Sink(template, t, length)))

    def add_shared(self, home: str) -> None:
        dice = self.dice
        members, name = self.range.group_items, dice.new_name("s")
        t = self.stored_type() if home == "output" else dice.choice(dice.numbers)
        length = dice.choice((members, members, members, members + 3, 2 * members, 256, 1, 4))
        length = min(length, SCRATCH_BYTES // t.size)
        space = "global" if home == "output" else "local"
        if home == "output":
            group = self.range.linear("get_group_id", "get_num_groups")
            region = self.region(t, length * prod(self.range.groups))
            text = f"global {t} *{name} = {region} + {group} * {length};"
        elif home == "argument":
            text = f"local {t} *{name} = (local {t} *)scratch;"
        else:
            text = f"local {declare(Array(t, length), name)};"
        value = Expressions(dice, self.scope).value(t, 1)
        if length == members:
            text += f"\n{name}[member] = $0;"
        else:
            text += f"\nfor (int i = member; i < {length}; i += {members}) {name}[i] = $0;"
        self.prologue.append(optional(f"{text}\nbarrier({FENCES[space]});", value))
        place = Place(name, Array(t, length), is_uniform=True, space=space)
        self.scope = replace(self.scope, shared=(*self.scope.shared, place))

    def body(self, size: int) -> Code:
        """Work-items may return at different times only after the last barrier."""
        dice, statements = self.dice, self.statements
        leave = f"{STORE_CHECKSUM}\nreturn;"
        for _ in range(dice.randint(1, 3)):
            declaration, self.scope = statements.variable(self.scope)
            self.prologue.append(declaration)
        tail_size = dice.randint(0, size // 3) * self.scope.is_convergent

        def tail(scope: Scope) -> Code:
            barrier = statements.lone_barrier(scope) if scope.is_convergent else ""
            block = statements.block(scope.divergent().with_jumps(leave), tail_size)
            return lines([optional("$0", barrier), block])

        body = statements.block(self.scope.with_jumps(leave), size - tail_size, then=tail)
        private = [each for each in self.scope.variables[1:] if each.space == "private"]
        return lines([body, *(statements.observation(self.scope, each) for each in private)])

    def build(self, size: int) -> Program:
        dice, shape = self.dice, self.range
        self.scope = replace(self.scope, variables=(CHECKSUM,), is_convergent=dice.has("barriers"))
        if dice.has("barriers"):
            for home in dice.sample(
                ("own", "own", "own", "argument", "output"), dice.randint(1, 2)
            ):
                self.add_shared(home)
        for _ in range(dice.randint(1, 2)):
            self.add_output()
        if dice.has("atomics"):
            self.add_counters()
        body = self.body(size)

        whole, group = (" ".join(map(str, sizes)) for sizes in (shape.whole, shape.group))
        is_chosen = not self.sees_groups and dice.chance(0.5)
        launch = f"// launch {self.name} dims {shape.dims} global {whole} "
        launch += f"local {'0 0 0' if is_chosen else group} "
        launch += f"words {self.output_words} small {self.small} edge {2**32 - dice.randint(1, 20)}"
        required = f"__attribute__((reqd_work_group_size({group.replace(' ', ', ')})))"
        parameters = ["global uint *out", *SURROUNDINGS.values()]
        parameters.insert(2, "local long16 *scratch")
        kernel = fill(
            f"kernel void {self.name}({', '.join(parameters)}) {{\n{self.statements.opening()}\n"
            f"$0\n$1\n{STORE_CHECKSUM}\n}}",
            lines(self.prologue),
            body,
        )
        attribute = optional(required if not is_chosen and dice.chance(0.15) else "")
        parts = [launch, *self.top, *self.statements.definitions, attribute, kernel]
        return Program(self.name, lines(parts))


def generate(seed: int, size: int, without: frozenset[str] = frozenset()) -> Program:
    """`size` is about the number of statements."""
    return Builder(seed, without).build(size)
