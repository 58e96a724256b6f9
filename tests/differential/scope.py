"""What the generator may use at one point of a program."""

from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from datatypes import Number, Record, Type
from tree import Text

T = TypeVar("T")

# A program has a random part of these, so that each is dense in some programs.
FEATURES = (
    *("built-ins", "choices", "conversions", "vectors", "reals"),
    *("arrays", "records", "pointers", "helpers", "switch", "goto", "irreducible"),
    *("barriers", "groups", "atomics", "wrapping", "bending"),
)


class Dice(Random):
    """The source of all of one program's choices, with those that hold throughout it."""

    def __init__(self, seed: int, without: frozenset[str]) -> None:
        super().__init__(seed)
        self.features = {each for each in FEATURES if self.chance(0.55)} - without
        self.numbers: list[Number] = []
        self.records: list[Record] = []
        self.name_count = 0

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, *options: tuple[float, T]) -> T:
        """A weight may be a condition, or a product with one."""
        return self.choices(options, [weight for weight, _ in options])[0][1]

    def has(self, feature: str) -> bool:
        return feature in self.features

    def new_name(self, prefix: str) -> str:
        self.name_count += 1
        return f"{prefix}{self.name_count}"


@dataclass(frozen=True)
class Place:
    """A variable, or a part of one. A uniform one has the same value in a whole work-group."""

    text: Text
    type: Type
    is_uniform: bool = False
    space: str = "private"
    is_addressable: bool = True


@dataclass(frozen=True)
class Bounded:
    """An integer that is known to lie between two values, both included."""

    text: str
    least: int
    greatest: int
    is_uniform: bool = False


@dataclass(frozen=True)
class Sink:
    """A statement that stores $0 without a race, at an index $1 below `length` if it has one."""

    template: str
    type: Number
    length: int = 0


@dataclass(frozen=True)
class Pointer:
    name: str
    target: Place
    alternatives: tuple[Place, ...]  # all of which outlive it


@dataclass(frozen=True)
class Scope:
    """In a convergent scope all of a group's work-items take the same path.

    Only there may a program have a barrier, or assign to a uniform variable. Memory that a group
    shares is written only between the two barriers of an exchange.
    """

    variables: tuple[Place, ...] = ()
    constants: tuple[Place, ...] = ()
    shared: tuple[Place, ...] = ()
    integers: tuple[Bounded, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    sinks: tuple[Sink, ...] = ()
    jumps: tuple[str, ...] = ()
    is_convergent: bool = False
    loop_depth: int = 0

    def divergent(self) -> "Scope":
        """No jump may leave it for convergent code, which some work-items would then miss."""
        return replace(self, is_convergent=False, jumps=()) if self.is_convergent else self

    def with_variable(self, place: Place) -> "Scope":
        return replace(self, variables=(*self.variables, place))

    def with_integer(self, integer: Bounded) -> "Scope":
        return replace(self, integers=(*self.integers, integer))

    def with_jumps(self, *jumps: str) -> "Scope":
        return replace(self, jumps=(*self.jumps, *jumps))
