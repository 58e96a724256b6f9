"""Turning Python's values into a kernel's arguments."""

from __future__ import annotations

import operator
import re
import struct
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ._array import ArrayBase, is_native
from ._errors import InvalidArgumentError

POINTER, VALUE = 0, 1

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
_BUILT_IN = re.compile(rf"({'|'.join(_SCALARS)})(2|3|4|8|16)? ?(\*?)")


@dataclass(frozen=True)
class Local:
    """An argument that gives each work-group this many bytes of local memory."""

    nbytes: int

    def __post_init__(self) -> None:
        if operator.index(self.nbytes) <= 0:
            raise InvalidArgumentError(f"local memory needs a size above 0, not {self.nbytes}")


class Parameter:
    """What is known of one of a kernel's parameters, which may be nothing."""

    def __init__(self, kind: int | None = None, type_name: str = "") -> None:
        self.kind = kind
        self.type_name = type_name
        self.lanes = 1
        self.packer: struct.Struct | None = None  # for a value of a built-in type
        self.element: np.dtype[Any] | None = None  # for a pointer to one
        usual = re.sub(r"^unsigned ?(?=\w)", "u", re.sub(r"^unsigned\b(?! \w)", "uint", type_name))
        match = _BUILT_IN.fullmatch(usual)
        if not match:
            return
        code = _SCALARS[match[1]]
        self.lanes = int(match[2] or 1)
        if kind == VALUE:
            padding = struct.calcsize(f"={code}") if self.lanes == 3 else 0
            self.packer = struct.Struct(f"={self.lanes}{code}{padding}x")
        elif code not in "bB":  # a pointer to bytes may be given anything
            self.element = np.dtype(code)

    def check_elements(self, given: np.dtype[Any]) -> None:
        """Catches the usual slip, which is NumPy's 64 bits for a kernel's 32. Signs may differ."""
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

    def convert(self, value: object) -> int | bytes | tuple[int]:
        """The form that `_native.launch` takes. An error's text follows "argument N"."""
        if isinstance(value, ArrayBase):
            self.check_elements(value._dtype)
            return value._address
        if value is None:
            return 0
        if isinstance(value, Local):
            return (operator.index(value.nbytes),)
        if isinstance(value, bytes):
            return value
        if self.packer is not None:
            return self.pack(self.packer, value)
        if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and self.kind == VALUE):
            if value.dtype.hasobject or not is_native(value.dtype):
                raise TypeError(f"is of {value.dtype!r}, and not plain data in native byte order")
            return value.tobytes()
        if isinstance(value, int | float) and self.kind in (None, VALUE):
            raise TypeError(
                f"is {value!r}, and the size that the kernel takes is not known; "
                "give it a type, as with numpy.int32() or numpy.float32()"
            )
        raise TypeError(
            f"is of type {type(value).__name__}, the kernel takes {self.type_name or 'no such'}; "
            "make an array with device.array(), or import one with anydev.from_dlpack()"
        )
