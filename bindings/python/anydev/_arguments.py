"""Turning Python's values into a kernel's arguments."""

from __future__ import annotations

import abc
import operator
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

from . import _native
from ._array import ArrayBase
from ._elements import is_native
from ._errors import InvalidArgumentError

ParameterKind = Literal["pointer", "value", "local", "image", "sampler", "unknown"]
_KINDS: tuple[ParameterKind, ...] = get_args(ParameterKind)
POINTER, VALUE, LOCAL, IMAGE, SAMPLER, _UNKNOWN = range(len(_KINDS))

# As in C: a kind, a size, and the data as bytes or as an address. Then the memory that it names.
Argument = tuple[int, int, bytes | int, _native.Memory | None]

# The code of each of OpenCL C's scalars, which `struct` and NumPy both understand.
_SCALARS = {
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "long": "q",
    "ulong": "Q",
    "half": "e",
    "float": "f",
    "double": "d",
}
_BUILT_IN = re.compile(rf"({'|'.join(_SCALARS)})(2|3|4|8|16)?(\[\d+\])* ?\*?")


_ADVICE = {
    "local": "pass anydev.Local(nbytes)",
    "image": "make one with device.image()",
    "sampler": "pass an anydev.Sampler",
}
_ARRAY_ADVICE = "make an array with device.array(), or import one with anydev.from_dlpack()"


class Special(abc.ABC):
    """An argument that is neither an array nor a value."""

    @abc.abstractmethod
    def _as_argument(self) -> Argument: ...


@dataclass(frozen=True)
class Local(Special):
    """An argument that gives each work-group this many bytes of local memory."""

    nbytes: int

    def __post_init__(self) -> None:
        if operator.index(self.nbytes) <= 0:
            raise InvalidArgumentError(f"local memory needs a size above 0, not {self.nbytes}")

    def _as_argument(self) -> Argument:
        return LOCAL, operator.index(self.nbytes), 0, None


@dataclass(frozen=True)
class Parameter:
    """What a kernel takes in one position. Text that is not known is "", and a number 0."""

    kind: ParameterKind = "unknown"
    name: str = ""
    type_name: str = ""  # as it was written, such as "real*"
    resolved_type: str = ""  # without typedefs or qualifiers, such as "float4*" or "struct point"
    element_size: int = 0  # of a value, or else of what it points to
    alignment: int = 0  # likewise


def parameter_from(kind: int, *details: Any) -> Parameter:
    return Parameter(_KINDS[min(kind, _UNKNOWN)], *details)


class Converter:
    """Checks and converts the arguments for one parameter."""

    def __init__(self, parameter: Parameter) -> None:
        self.kind = kind = parameter.kind
        type_name = parameter.resolved_type or parameter.type_name
        self.type_name = parameter.type_name or type_name  # for messages
        if type_name != self.type_name:
            self.type_name += f" ({type_name})"
        is_record = type_name.startswith(("struct ", "union ")) and "[" not in type_name
        self.record_size = parameter.element_size if is_record else 0
        self.lanes = 1
        self.code = "?" if kind in ("value", "unknown") else "-"  # as in launch.c
        self.packer: struct.Struct | None = None  # for a value of a built-in type
        self.element: np.dtype[Any] | None = None  # for a pointer to one
        usual = re.sub(r"^unsigned ?(?=\w)", "u", re.sub(r"^unsigned\b(?! \w)", "uint", type_name))
        match = _BUILT_IN.fullmatch(usual)
        if not match:
            return
        code = _SCALARS[match[1]]
        self.lanes = int(match[2] or 1)
        if kind == "value":
            padding = struct.calcsize(f"={code}") if self.lanes == 3 else 0
            self.packer = struct.Struct(f"={self.lanes}{code}{padding}x")
            self.code = code if self.lanes == 1 else "-"
        elif code not in "bB":  # a pointer to bytes may be given anything
            self.element = np.dtype(code)

    def check_elements(self, given: np.dtype[Any]) -> None:
        """Catches the usual slip, which is NumPy's 64 bits for a kernel's 32. Signs may differ."""
        if given.names and self.record_size not in (0, given.itemsize):
            raise TypeError(
                f"has records of {given.itemsize} bytes, the kernel takes {self.type_name} with "
                f"{self.record_size}; a dtype needs align=True to be padded as in C"
            )
        wanted = self.element
        if wanted is None or given == wanted or given.kind in "VSU":
            return
        size = given.itemsize // 2 if given.kind == "c" else given.itemsize
        if size != wanted.itemsize or (given.kind in "fc") != (wanted.kind == "f"):
            raise TypeError(
                f"is an array of {given}, the kernel takes {self.type_name}; "
                "if that is meant, pass array.view(dtype)"
            )

    def pack(self, packer: struct.Struct, value: Any) -> bytes:
        try:
            return packer.pack(value) if self.lanes == 1 else packer.pack(*value)
        except (struct.error, OverflowError, TypeError) as error:
            is_too_large = isinstance(error, OverflowError) or isinstance(value, Integral)
            kind = InvalidArgumentError if is_too_large else TypeError
            raise kind(f"is {value!r}, the kernel takes {self.type_name}: {error}") from None

    def convert(self, value: object) -> Argument:
        """An error's text follows "argument N"."""
        if isinstance(value, ArrayBase):
            if not value.contiguous:
                raise InvalidArgumentError(
                    f"is a view of shape {value.shape} with strides {value.strides}, and a kernel "
                    "is given only an address; pass array.copy(), or the array that it views"
                )
            self.check_elements(value.dtype)
            return POINTER, 0, value.address, value._memory
        if value is None:
            return POINTER, 0, 0, None
        if isinstance(value, Special):
            return value._as_argument()
        data = self.bytes_of(value)
        return VALUE, len(data), data, None

    def bytes_of(self, value: object) -> bytes:
        if isinstance(value, bytes):
            return value
        if self.packer is not None:
            return self.pack(self.packer, value)
        if isinstance(value, np.generic) or (
            isinstance(value, np.ndarray) and self.kind == "value"
        ):
            if value.dtype.hasobject or not is_native(value.dtype):
                raise TypeError(f"is of {value.dtype!r}, and not plain data in native byte order")
            return value.tobytes()
        if isinstance(value, int | float) and self.kind in ("unknown", "value"):
            raise TypeError(
                f"is {value!r}, and the size that the kernel takes is not known; "
                "give it a type, as with numpy.int32() or numpy.float32()"
            )
        raise TypeError(
            f"is of type {type(value).__name__}, the kernel takes {self.type_name or 'no such'}; "
            + _ADVICE.get(self.kind, _ARRAY_ADVICE)
        )


def launcher_of(
    kernel: _native.Handle, subject: str, parameters: Sequence[Parameter] | None
) -> _native.Launcher:
    converters = [Converter(parameter) for parameter in parameters or (Parameter(),)]

    def convert(position: int, value: object) -> Argument:
        try:
            return converters[position if parameters else 0].convert(value)
        except (TypeError, InvalidArgumentError) as error:
            raise type(error)(f"{subject} argument {position} {error}") from None

    codes = "".join(converter.code for converter in converters[: len(parameters or ())])
    return _native.Launcher(kernel, subject, convert, None if parameters is None else codes)
