"""The types of OpenCL C."""

from dataclasses import dataclass, replace
from functools import cached_property

INTEGER_NAMES = {8: "char", 16: "short", 32: "int", 64: "long"}
REAL_NAMES = {32: "float", 64: "double"}
WIDTHS = (1, 2, 3, 4, 8, 16)


@dataclass(frozen=True)
class Number:
    """A scalar or a vector."""

    bits: int
    is_signed: bool = True
    is_real: bool = False
    width: int = 1

    @cached_property
    def name(self) -> str:
        element = (REAL_NAMES if self.is_real else INTEGER_NAMES)[self.bits]
        return f"{'' if self.is_signed else 'u'}{element}{self.width if self.width > 1 else ''}"

    def __str__(self) -> str:
        return self.name

    def times(self, width: int) -> "Number":
        return replace(self, width=width)

    @cached_property
    def element(self) -> "Number":
        return self.times(1)

    @cached_property
    def signed(self) -> "Number":
        return Number(self.bits, width=self.width)

    @cached_property
    def unsigned(self) -> "Number":
        return Number(self.bits, is_signed=False, width=self.width)

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def greatest(self) -> int:
        return self.least + (1 << self.bits) - 1

    @property
    def size(self) -> int:
        return self.bits // 8 * (4 if self.width == 3 else self.width)

    def constant(self, value: float) -> str:
        """`value` in every component."""
        if self.is_real:
            text = f"{float(value)!r}{'f' if self.bits == 32 else ''}"
        elif self.bits < 32:
            return f"({self})({value})"
        elif self.is_signed and value == self.least:
            text = f"{self.element.name.upper()}_MIN"
        else:
            text = f"{value}{'' if self.is_signed else 'u'}{'l' if self.bits == 64 else ''}"
        if self.width > 1:
            return f"({self})({text})"
        return f"({text})" if text[0] == "-" else text


@dataclass(frozen=True)
class Array:
    element: "Type"
    length: int


@dataclass(frozen=True)
class Record:
    """A struct, or a union whose members all have one size."""

    name: str
    members: tuple["Type", ...]
    is_union: bool = False

    def definition(self) -> str:
        members = " ".join(f"{declare(each, f'm{i}')};" for i, each in enumerate(self.members))
        return f"typedef {'union' if self.is_union else 'struct'} {{ {members} }} {self.name};"


Type = Number | Array | Record


def declare(datatype: Type, name: str) -> str:
    if isinstance(datatype, Array):
        return declare(datatype.element, f"{name}[{datatype.length}]")
    return f"{datatype.name} {name}"


INTEGERS = tuple(Number(bits, is_signed) for bits in INTEGER_NAMES for is_signed in (True, False))
CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG = INTEGERS
REALS = tuple(Number(bits, is_real=True) for bits in REAL_NAMES)
