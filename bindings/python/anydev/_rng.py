"""Seeding and moving a random number engine, whose stream is the same on every device."""

from __future__ import annotations

import array
import operator
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex, get_args

import numpy as np

from . import _native
from ._errors import InvalidArgumentError, position_of

Engine = Literal["mt19937", "mcg59", "philox4x32_10"]
ENGINES: tuple[Engine, ...] = get_args(Engine)

Seed = SupportsIndex | Iterable[SupportsIndex]


def words_of(seed: Any) -> list[int]:
    if np.iterable(seed):
        words = [operator.index(word) for word in seed]
        if all(0 <= word < 2**32 for word in words):
            return words
    elif (number := operator.index(seed)) >= 0:
        return [number >> shift & 0xFFFFFFFF for shift in range(0, number.bit_length() or 1, 32)]
    raise InvalidArgumentError(f"a seed is an integer from 0, or 32-bit words, not {seed!r}")


class RngBase:
    def __init__(self, device: _native.Handle, engine: Engine, seed: Seed) -> None:
        self.engine = engine
        self._handle = _native.rng_create(device, position_of(engine, ENGINES, "engine"))
        self.seed(seed)

    def seed(self, seed: Seed) -> None:
        """Starts again. An integer is cut into words, the least significant first."""
        words = array.array("I", words_of(seed))
        _native.rng_seed(self._handle, *words.buffer_info())

    def skip(self, words: int) -> None:
        """Passes over that many values, in a time that grows with the logarithm."""
        if not 0 <= words < 2**64:
            raise InvalidArgumentError(f"one skip is from 0 to 2**64 - 1 words, not {words}")
        _native.rng_skip(self._handle, operator.index(words))
