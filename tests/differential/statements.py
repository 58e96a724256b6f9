"""Statements and functions.

`h` is each work-item's checksum of the values that it has seen, and `path` of the blocks that it
has entered. Only uniform values go into `path`, so only the branches show that it varies.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from datatypes import INT, LONG, UCHAR, UINT, ULONG, Array, Number, Record, Type, declare
from expressions import Expressions, checksum
from indices import Range, own_slot
from scope import Bounded, Dice, Place, Pointer, Scope, Sink
from tree import Code, Text, fill, join, lines, optional

CHECKSUM = Place("h", UINT, is_addressable=False)
MAX_TRIPS = 5
FENCES = {"local": "CLK_LOCAL_MEM_FENCE", "global": "CLK_GLOBAL_MEM_FENCE"}
ATOMICS = ("add", "sub", "and", "or", "xor", "min", "max")

# What every function is given, after its own parameters.
SURROUNDINGS = {"in": "global const uint *in", "small": "int small", "edge": "uint edge"}


@dataclass(frozen=True)
class Helper:
    name: str
    result: Number
    parameters: tuple[Place, ...]
    pointee: Place | None  # its first parameter points to the like of this
    is_convergent: bool


def as_array(place: Place) -> Array:
    assert isinstance(place.type, Array)
    return place.type


@dataclass
class Statements:
    """A statement takes 1 of the `size` that it is given, and shares the rest among its parts."""

    dice: Dice
    range: Range
    prefix: str  # of names at file scope
    outermost: Scope  # what all functions can use

    def __post_init__(self) -> None:
        self.helpers: list[Helper] = []
        self.definitions: list[Code] = []

    def opening(self) -> str:
        """Declares the work-item's number in the range and in its group, and its checksums."""
        item = self.range.linear("get_global_id", "get_global_size")
        member = self.range.linear("get_local_id", "get_local_size")
        first, second = self.dice.choices(("int", "uint", "size_t"), k=2)
        ids = f"const {first} item = {item};\nconst {second} member = {member};"
        return f"{ids}\nuint h = {'in[item]' if self.dice.chance(0.7) else 1}, path = small;"

    def controls(self, scope: Scope) -> Expressions:
        """For the expressions that choose a path."""
        return Expressions(self.dice, scope, scope.is_convergent)

    def block(self, scope: Scope, size: int, then: Callable[[Scope], Text] | None = None) -> Code:
        dice = self.dice
        outer_count = len(scope.variables)
        parts: list[Text] = []
        if dice.chance(0.4):
            parts.append(optional(f"path = path * 3 + {dice.randint(1, 9)};"))
        while size > 0:
            if dice.chance(0.25):
                declaration, scope = self.declaration(scope)
                parts.append(declaration)
            share = dice.weighted((1, 1), (2, dice.randint(1, size)), (1, size))
            parts.append(optional("$0", self.statement(scope, share)))
            if scope.is_convergent and dice.chance(0.3):
                parts.append(optional("$0", self.lone_barrier(scope)))
            size -= share
        if then:
            parts.append(then(scope))
        parts += [self.observation(scope, each) for each in scope.variables[outer_count:]]
        return lines(parts)

    def statement(self, scope: Scope, size: int) -> Text:
        dice = self.dice
        if size > 1 and scope.is_convergent and dice.chance(0.25):
            scope = scope.divergent()
        can_exchange = scope.is_convergent and bool(scope.shared)
        if size == 1:
            return dice.weighted(
                (6, self.assignment),
                (2 * bool(scope.sinks), self.store),
                (min(len(scope.jumps), 4), self.conditional_jump),
                (2 * bool(scope.pointers), self.redirection),
                (dice.has("records"), self.record_copy),
                (2 * scope.is_convergent, self.lone_barrier),
                (can_exchange, self.tree_sum),
            )(scope)
        can_loop = scope.loop_depth < 2 or dice.chance(0.2)
        return dice.weighted(
            (4, self.branch),
            (4 * can_loop, self.loop),
            (1.5 * dice.has("switch"), self.switch),
            (dice.has("goto"), self.labelled_block),
            (dice.has("goto") * can_loop, self.goto_loop),
            (2 * dice.has("helpers"), self.call),
            (5 * can_exchange / size**0.5, self.exchange),
        )(scope, size - 1)

    # ---- Declarations

    def declaration(self, scope: Scope) -> tuple[Code, Scope]:
        dice = self.dice
        has_targets = any(self.can_point_to(each) for each in scope.variables)
        return dice.weighted(
            (5, self.variable),
            (2, self.named_index),
            (2 * has_targets * dice.has("pointers"), self.pointer),
        )(scope)

    def random_type(self) -> Type:
        dice = self.dice
        element: Type = dice.choice(dice.numbers)
        if dice.records and dice.chance(0.3):
            element = dice.choice(dice.records)
        if dice.has("arrays") and dice.chance(0.35):
            return Array(element, dice.choice((2, 2, 3, 4, 4, 5, 8, 8, 13, 70)))
        return element

    def variable(self, scope: Scope) -> tuple[Code, Scope]:
        dice = self.dice
        is_uniform = scope.is_convergent and dice.chance(0.4)
        place = Place(dice.new_name("u" if is_uniform else "v"), self.random_type(), is_uniform)
        # Many start out uniform, and differ later only through the paths that were taken.
        values = Expressions(dice, scope, is_uniform or dice.chance(0.3))
        text = f"{declare(place.type, str(place.text))} = $0;"
        return optional(text, values.initializer(place.type)), scope.with_variable(place)

    def named_index(self, scope: Scope) -> tuple[Code, Scope]:
        index = Expressions(self.dice, scope).affine()
        fitting = (INT, UINT, LONG, ULONG)
        t = self.dice.choice(
            [t for t in fitting if t.least <= index.least and index.greatest <= t.greatest]
        )
        name = self.dice.new_name("x")
        declaration = optional(f"const {t} {name} = {index.text};")
        return declaration, scope.with_integer(replace(index, text=name))

    @staticmethod
    def can_point_to(place: Place) -> bool:
        return place.is_addressable and not place.is_uniform

    def target_in(self, scope: Scope, whole: Place) -> Place:
        """`whole` or a part of it, but no array. Its indices read no memory, so they stay valid."""
        place = whole
        while isinstance(place.type, Array) or (
            isinstance(place.type, Record) and not place.type.is_union and self.dice.chance(0.5)
        ):
            place = Expressions(self.dice, scope).part_of(place, -1)
        return place

    def pointer(self, scope: Scope) -> tuple[Code, Scope]:
        dice = self.dice
        wholes = dice.choices([each for each in scope.variables if self.can_point_to(each)], k=6)
        first, *others = (self.target_in(scope, each) for each in wholes)
        alike = [each for each in others if (each.type, each.space) == (first.type, first.space)]
        name = dice.new_name("p")
        pointer = Pointer(name, replace(first, text=f"(*{name})"), (first, *alike))
        text = f"{first.space} {declare(first.type, '*' + name)} = $0;"
        declaration = optional(text, self.address(scope, pointer))
        scope = replace(scope, pointers=(*scope.pointers, pointer))
        return declaration, scope.with_variable(pointer.target)

    def address(self, scope: Scope, pointer: Pointer) -> Code:
        first, second = (
            fill("&$0", each.text) for each in self.dice.choices(pointer.alternatives, k=2)
        )
        condition = Expressions(self.dice, scope).condition(0)
        return Code("$0 ? $1 : $2", [condition, first, second], [first, second])

    # ---- Simple statements

    def observation(self, scope: Scope, whole: Place) -> Code:
        place, t = Expressions(self.dice, scope).number_in(whole, 0)
        return optional("h = h * 31 + $0;", checksum(place.text, t))

    def writable(self, scope: Scope) -> list[Place]:
        return [each for each in scope.variables if scope.is_convergent or not each.is_uniform]

    def assignment(self, scope: Scope) -> Code:
        dice = self.dice
        whole = dice.choice(self.writable(scope))
        if whole == CHECKSUM:
            return fill("h = h * 31 + $0;", Expressions(dice, scope).value(UINT))
        place, t = Expressions(dice, scope, whole.is_uniform).number_in(whole)
        values = Expressions(dice, scope, whole.is_uniform or dice.chance(0.2))
        target = place.text
        if t.width > 1 and dice.chance(0.6):
            target, t = values.selection(target, t)
        templates = ["$0 = $1;"] * 3
        if t.is_real or (not t.is_signed and t.bits >= 32):
            templates += ["$0 += $1;", "$0 += $1;", "$0 -= $1;", "$0 *= $1;"]
        if not t.is_real:
            templates += ["$0 ^= $1;", "$0 ^= $1;", "$0 |= $1;", "$0 >>= $1;"]
        if not t.is_signed:
            templates += ["++$0;", "$0--;"]
        return fill(dice.choice(templates), target, values.value(t))

    def record_copy(self, scope: Scope) -> Code:
        wholes = [each for each in scope.variables if not each.is_uniform]
        parts = [self.target_in(scope, each) for each in wholes * 2]
        records = [each for each in parts if isinstance(each.type, Record)]
        if not records:
            return self.assignment(scope)
        target = self.dice.choice(records)
        source = self.dice.choice([each for each in records if each.type == target.type])
        return fill("$0 = $1;", target.text, source.text)

    def redirection(self, scope: Scope) -> Code:
        pointer = self.dice.choice(scope.pointers)
        return fill(f"{pointer.name} = $0;", self.address(scope, pointer))

    def store(self, scope: Scope) -> Code:
        sink = self.dice.choice(scope.sinks)
        values = Expressions(self.dice, scope)
        index = values.index(sink.length) if sink.length else ""
        return fill(sink.template, values.value(sink.type), index)

    # ---- Control flow

    def conditional_jump(self, scope: Scope) -> Code:
        jump = self.dice.choice((*scope.jumps, *scope.jumps[-2:]))
        condition = self.controls(scope).condition()
        if "return" in jump:  # a rare one, or little of the program would run
            rarely = self.controls(scope).value(UINT, 0)
            condition = Code("$0 && $1 % 5 == 2", [condition, rarely], [condition])
        return fill(f"if ($0) {{\n{jump}\n}}", condition)

    def arm(self, scope: Scope, size: int) -> Code:
        body = self.block(scope, size)
        jump = self.dice.choice(scope.jumps or ("",))
        is_taken = self.dice.chance(0.1 if "return" in jump else 0.3)
        return lines([body, optional(jump)]) if is_taken else body

    def branch(self, scope: Scope, size: int) -> Code:
        dice = self.dice
        condition = self.controls(scope).condition()
        if not scope.is_convergent and dice.chance(0.1):
            operator = dice.choice(("&&", "||"))
            condition = Code(f"$0 {operator} (h += 5) % 3", [condition], [condition])
        has_else = dice.chance(0.5)
        first_size = dice.randint(1, size) if has_else else size
        first = self.arm(scope, first_size)
        if not has_else:
            return Code("if ($0) {\n$1\n}", [condition, first], [fill("{\n$0\n}", first)])
        second = self.arm(scope, max(size - first_size, 1))
        simpler = [fill("{\n$0\n}", each) for each in (first, second)]
        return Code("if ($0) {\n$1\n} else {\n$2\n}", [condition, first, second], simpler)

    def trip_count(self, scope: Scope) -> Code:
        dice = self.dice
        values = Expressions(dice, scope, scope.is_convergent or dice.chance(0.3))
        if dice.chance(0.2):
            return Code(str(dice.randint(1, MAX_TRIPS)), simpler=["1", "2"])
        return Code(f"(int)($0 % {MAX_TRIPS + 1})", [values.value(UINT, 1)], ["1", "2"])

    def loop_form(self, scope: Scope, i: str, n: str) -> tuple[str, str, int]:
        """Its first and last lines, with a hole $2 for a condition, and a bound for `i`."""
        dice = self.dice
        if not scope.is_convergent and dice.chance(0.25):
            start = dice.choice([e for e in scope.integers if e.least >= 0 and e.greatest < 150])
            step = dice.randint(2, 20)
            head = f"for ({i} = {start.text}; {i} < {n} * {step}; {i} += {step}) {{"
            return head, "}", max(start.greatest, (MAX_TRIPS + 1) * step)
        head, tail = dice.weighted(
            (3, (f"for (; {i} < {n}; {i}++) {{", "}")),
            (1, (f"for ({i} = {n}; {i} > 0; {i}--) {{", "}")),
            (1, (f"while ({i}++ < {n} && $2) {{", "}")),
            (1, ("do {", f"}} while (++{i} < {n});")),
            (1, (f"for (;;) {{\nif (++{i} > {n}) break;", "}")),
        )
        return head, tail, MAX_TRIPS + 1

    def loop(self, scope: Scope, size: int) -> Code:
        """The counter outlives the loop, so that it shows when each work-item left."""
        dice = self.dice
        i, n, cursor = dice.new_name("i"), dice.new_name("n"), dice.new_name("c")
        head, tail, greatest = self.loop_form(scope, i, n)
        counter = Bounded(i, 0, greatest, scope.is_convergent)
        inner = scope.with_integer(counter).with_integer(counter).with_jumps("break;", "continue;")
        body = self.block(replace(inner, loop_depth=scope.loop_depth + 1), size)
        if dice.chance(0.3):
            body = lines(dice.sample([body, optional("$0", self.conditional_jump(inner))], 2))
        before: Text = ""
        after = dice.choice((i, f"in[{i}]", f"in[{i} + item]"))
        if dice.has("pointers") and dice.chance(0.4):
            start = Expressions(dice, scope).index(1024, -1)
            before = optional(f"global const uint *{cursor} = in + $0;", start)
            step = dice.choice(("1", "8", "small % 9", "item % 3"))
            body = lines([optional(f"h ^= *{cursor};\n{cursor} += {step};"), body])
            after = f"*{cursor}"
        t = dice.choice((INT, INT, UINT, LONG, UCHAR))
        template = f"{{\n{t} {i} = 0;\nconst int {n} = $0;\n$3\n{head}\n$1\n{tail}\n$4\n}}"
        count, condition = self.trip_count(scope), self.controls(scope).condition(0)
        observation = optional(f"h = h * 31 + {after};")
        return fill(template, count, body, condition, before, observation)

    def switch(self, scope: Scope, size: int) -> Code:
        dice = self.dice
        labels = [f"case {each}" for each in dice.sample(range(6), min(size, dice.randint(1, 5)))]
        if dice.chance(0.6):
            labels[dice.randrange(len(labels))] = "default"
        cases = []
        for label in labels:
            body = self.arm(scope.with_jumps("break;"), size // len(labels))
            end = "break;" if dice.chance(0.7) else ""
            cases.append(optional(f"{label}: {{\n$0\n{end}\n}}", body))
        return fill("switch ($0 % 6) {\n$1\n}", self.controls(scope).value(UINT, 1), lines(cases))

    def labelled_block(self, scope: Scope, size: int) -> Code:
        label = self.dice.new_name("end")
        inner = scope.with_jumps(f"goto {label};", f"goto {label};")
        body = self.block(
            inner, size, then=lambda last: optional("$0", self.conditional_jump(last))
        )
        return fill(f"{{\n$0\n}}\n{label}:;", body)

    def goto_loop(self, scope: Scope, size: int) -> Code:
        """A jump into its middle makes it irreducible, which OpenCL lets a compiler refuse."""
        dice = self.dice
        i, top, middle = dice.new_name("i"), dice.new_name("top"), dice.new_name("middle")
        entry: Text = ""
        if dice.has("irreducible") and not scope.is_convergent:
            entry = optional(f"if ($0) goto {middle};", self.controls(scope).condition())
        counted = scope.with_integer(Bounded(i, 0, MAX_TRIPS, scope.is_convergent))
        inner = replace(counted, loop_depth=scope.loop_depth + 1)
        first = self.block(inner.with_jumps(f"goto {middle};"), size // 2)
        second = self.block(inner, size - size // 2)
        template = f"{{\nint {i} = 0;\n$0\n{top}: {{\n$1\n}}\n{middle}: {{\n$2\n}}\n"
        template += f"if (++{i} < $3) goto {top};\n}}"
        return fill(template, entry, first, second, self.trip_count(scope))

    # ---- Barriers

    def lone_barrier(self, scope: Scope) -> Code:
        return Code("barrier(CLK_LOCAL_MEM_FENCE);")

    def exchange(self, scope: Scope, size: int) -> Code:
        """Opens a shared array to writes, each work-item's to an element of its own."""
        dice = self.dice
        shared = dice.choice(scope.shared)
        array = as_array(shared)
        assert isinstance(array.element, Number)
        others = tuple(each for each in scope.shared if each is not shared)
        inner = replace(scope.divergent(), shared=others)
        if array.element in (INT, UINT) and dice.has("atomics") and dice.chance(0.4):
            template = f"atomic_{dice.choice(ATOMICS)}(&{shared.text}[$1], $0);"
            sink = Sink(template, array.element, array.length)
        elif array.length < self.range.group_items or dice.chance(0.15):
            writer = dice.randrange(self.range.group_items) * dice.chance(0.5)
            template = f"if (member == {writer}) {shared.text}[$1] = $0;"
            sink = Sink(template, array.element, array.length)
        else:
            slot = own_slot(dice, "member", self.range.group_items, array.length)
            sink = Sink(f"{shared.text}[{slot}] = $0;", array.element)
            own = Place(f"{shared.text}[{slot}]", array.element, space=shared.space)
            inner = inner.with_variable(own)
        body = self.block(
            replace(inner, sinks=(*inner.sinks, sink, sink)),
            size - 1,
            then=lambda last: optional("$0", self.store(replace(last, sinks=(sink,)))),
        )
        barrier = f"barrier({FENCES[shared.space]});"
        return fill(f"{barrier}\n{{\n$0\n}}\n{barrier}\n$1", body, self.observation(scope, shared))

    def tree_sum(self, scope: Scope) -> Code:
        """A reduction or a scan, as people write them."""
        dice = self.dice
        shared = dice.choice(scope.shared)
        array = as_array(shared)
        assert isinstance(array.element, Number)
        a, t, d = shared.text, array.element, dice.new_name("d")
        count = min(array.length, self.range.group_items)
        add = "+" if t.is_real or not t.is_signed else "^"
        barrier = f"barrier({FENCES[shared.space]});"
        reduction = (
            f"for (int {d} = {1 << count.bit_length() - 1} / 2; {d} > 0; {d} >>= 1) {{\n{barrier}\n"
            f"if (member < {d}) {a}[member] {add}= {a}[member + {d}];\n}}\n{barrier}"
        )
        is_active = f"member >= {d} && member < {count}"
        scan = (
            f"{barrier}\nfor (uint {d} = 1; {d} < {count}; {d} *= 2) {{\n"
            f"{t} before = {is_active} ? {a}[member - {d}] : {t.constant(0)};\n{barrier}\n"
            f"if ({is_active}) {a}[member] {add}= before;\n{barrier}\n}}"
        )
        return lines([dice.choice((reduction, scan)), self.observation(scope, shared)])

    # ---- Helper functions

    def call(self, scope: Scope, size: int) -> Code:
        dice = self.dice
        targets = [self.target_in(scope, e) for e in scope.variables if self.can_point_to(e)]

        def targets_for(helper: Helper) -> list[Place]:
            like = helper.pointee
            return [e for e in targets if like and (e.type, e.space) == (like.type, like.space)]

        usable = [
            each
            for each in self.helpers
            if (scope.is_convergent or not each.is_convergent)
            and (not each.pointee or targets_for(each))
        ]
        if usable and dice.chance(0.5):
            helper = dice.choice(usable)
        else:
            pointee = dice.choice(targets) if targets and dice.chance(0.6) else None
            helper = self.define_helper(scope, size, pointee)

        arguments: list[Text] = []
        if helper.pointee:
            arguments.append(fill("&$0", dice.choice(targets_for(helper)).text))
        for parameter in helper.parameters:
            value = Expressions(dice, scope, parameter.is_uniform).initializer(parameter.type, 1)
            is_record = isinstance(parameter.type, Record)
            arguments.append(
                fill(f"({declare(parameter.type, '')})$0", value) if is_record else value
            )
        arguments += [each.text for each in scope.shared if helper.is_convergent]
        result = dice.new_name("r")
        template = f"{{\n{helper.result} {result} = {helper.name}($0);\nh = h * 31 + $1;\n}}"
        listed = join(", ", [*arguments, *SURROUNDINGS])
        return fill(template, listed, checksum(result, helper.result))

    def define_helper(self, caller: Scope, size: int, pointee: Place | None) -> Helper:
        dice = self.dice
        is_convergent = caller.is_convergent
        choices: list[Type] = [*dice.numbers, *dice.records]
        parameters = tuple(
            Place(dice.new_name("a"), datatype, is_convergent and dice.chance(0.5))
            for datatype in dice.choices(choices, k=dice.randint(0, 2))
        )
        name, result = dice.new_name(f"{self.prefix}_f"), dice.choice(dice.numbers)
        declared = [declare(each.type, str(each.text)) for each in parameters]
        variables = (CHECKSUM, *parameters)
        if pointee:
            declared.insert(0, f"{pointee.space} {declare(pointee.type, '*p')}")
            variables += (replace(pointee, text="(*p)"),)
        shared = caller.shared if is_convergent else ()
        declared += [f"{e.space} {declare(as_array(e).element, f'*{e.text}')}" for e in shared]

        scope = replace(self.outermost, variables=variables, shared=shared)
        scope = replace(scope, is_convergent=is_convergent, loop_depth=caller.loop_depth)
        values = Expressions(dice, scope)
        leave = f"return {values.converted('(h ^ path)', UINT, result)};"
        scope = scope.with_jumps(leave, f"return {values.literal(result)};")
        body = self.block(scope, size)
        head = f"{result} {name}({', '.join([*declared, *SURROUNDINGS.values()])})"
        text = f"{head} {{\n{self.opening()}\n$0\n{leave}\n}}"
        self.definitions.append(optional(text, body))
        self.helpers.append(Helper(name, result, parameters, pointee, is_convergent))
        return self.helpers[-1]
