#!/usr/bin/env python3
"""Derives the polynomials and constants of the built-in maths functions.

tools/coefficients.py | clang-format-14 >compiler/builtins/maths/coefficients.h
"""

import decimal
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal as Real

decimal.getcontext().prec = 90
ONE, HALF = Real(1), Real("0.5")
Function = Callable[[Real], Real]

# ---- The true functions


def series(term: Real, ratio: Callable[[int], Real]) -> Real:
    """The sum of terms of which each is the last one times ratio(1), ratio(2) and so on."""
    total = Real(0)
    for k in itertools.count(1):
        if total + term == total:
            break
        total += term
        term *= ratio(k)
    return total


def atan_over_x(square: Real) -> Real:
    return series(1 / (1 + square), lambda k: 2 * k * square / ((2 * k + 1) * (1 + square)))


def asin_over_x(square: Real) -> Real:
    return series(ONE, lambda k: square * (2 * k - 1) ** 2 / (2 * k * (2 * k + 1)))


def tanh_over_x(square: Real) -> Real:
    return (1 - 2 / (1 + (2 * square.sqrt()).exp())) / square.sqrt()


PI = 4 * atan_over_x(ONE)


def erf_over_x(square: Real) -> Real:
    return series(2 / PI.sqrt() / square.exp(), lambda k: 2 * square / (2 * k + 1))


def erfc(x: Real) -> Real:
    if x < 7:
        return 1 - x * erf_over_x(x * x)
    fraction = x
    for k in range(200, 0, -1):
        fraction = x + k * HALF / fraction
    return (-x * x).exp() / (PI.sqrt() * fraction)


def log_gamma(x: Real) -> Real:
    """Euler's integral, up to where the rest of it no longer counts."""
    end = 2 * x + 200
    return x * end.ln() - end + series(1 / x, lambda k: end / (x + k)).ln()


def erfc_factor(t: Real) -> Real:
    x = 3 * (1 + t) / (1 - t)
    return erfc(x) * (x * x).exp() * (x + 3)


def stirling_rest(z: Real) -> Real:
    x = 1 / z.sqrt()
    return (log_gamma(x) - (x - HALF) * x.ln() + x - (2 * PI).ln() / 2) * x


# ---- Fitting


@dataclass
class Fit:
    name: str
    meaning: str
    count: int
    low: float
    high: float
    function: Function
    weight: Function  # how much an error in the polynomial changes the final result, relatively


def fits(bits: int) -> Iterator[Fit]:
    def by_type(for_float: int, for_double: int) -> int:
        return for_float if bits == 24 else for_double

    # fmt: off
    yield Fit("exp", "e^x = 1 + x + x^2 P(x)", by_type(5, 10), -0.35, 0.35,
              lambda x: (x.exp() - 1 - x) / x**2, abs)
    if bits == 24:
        yield Fit("log", "log(1 + x) = x + x^2 P(x)", 8, -0.293, 0.4143,
                  lambda x: ((1 + x).ln() - x) / x**2, abs)
        yield Fit("tanh", "tanh(x) = x + x^3 P(x^2)", 4, 0, 0.36,
                  lambda z: (tanh_over_x(z) - 1) / z, abs)
    yield Fit("atanh", "2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2)", by_type(2, 7), 0, 0.118,
              lambda z: series(ONE / 80, lambda k: z / 4 * (2 * k + 3) / (2 * k + 5)),
              lambda z: z * z)
    yield Fit("sin", "sin(x) = x + x^3 P(x^2)", by_type(3, 6), 0, 0.66,
              lambda z: series(-ONE / 6, lambda k: -z / ((2 * k + 2) * (2 * k + 3))), abs)
    yield Fit("cos", "cos(x) = 1 + x^2 P(x^2)", by_type(4, 7), 0, 0.66,
              lambda z: series(-HALF, lambda k: -z / ((2 * k + 1) * (2 * k + 2))), abs)
    yield Fit("asin", "asin(x) = x + x^3 P(x^2)", by_type(5, 12), 0, 0.25,
              lambda z: (asin_over_x(z) - 1) / z, abs)
    yield Fit("atan", "atan(x) = x + x^3 P(x^2)", by_type(8, 19), 0, 1,
              lambda z: (atan_over_x(z) - 1) / z, abs)
    yield Fit("small_erf", "erf(x) = x P(x^2)", by_type(6, 12), 0, 1,
              erf_over_x, lambda z: ONE)
    yield Fit("large_erf", "erf(1 + x) = 1 - 2^P(x)", by_type(6, 16), 0, by_type(3, 5),
              lambda x: erfc(1 + x).ln() / Real(2).ln(),
              lambda x: erfc(1 + x) + Real(2) ** (4 - bits))
    yield Fit("erfc", "erfc(x) = e^(-x^2) P((x - 3) / (x + 3)) / (x + 3)", by_type(8, 21),
              -0.715, by_type(55, 81) / 100, erfc_factor, lambda t: 1 / erfc_factor(t))
    yield Fit("gamma", "1 / gamma(1 + x) = 1 + x P(x)", by_type(8, 16), -0.5, 0.5,
              lambda x: ((-log_gamma(1 + x)).exp() - 1) / x, lambda x: ONE)
    yield Fit("stirling", "log(gamma(x)) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
              by_type(2, 5), 0, 0.01, stirling_rest, Real.sqrt)
    # fmt: on


def solve(rows: list[list[Real]]) -> list[Real]:
    """Gauss-Jordan elimination, of a positive definite system with its right side appended."""
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def dot(left: list[Real], right: list[Real]) -> Real:
    return sum((a * b for a, b in zip(left, right, strict=True)), Real(0))


def minimax(columns: list[list[Real]], wanted: list[Real]) -> list[Real]:
    """Lawson's method: least squares, with ever more stress on the points that fit worst."""
    stress = [ONE] * len(wanted)
    for _ in range(12):
        stressed = [[a * b for a, b in zip(stress, column, strict=True)] for column in columns]
        terms = solve([[dot(left, right) for right in [*columns, wanted]] for left in stressed])
        for i, point in enumerate(zip(*columns, strict=True)):
            stress[i] *= abs(dot(list(point), terms) - wanted[i])
    return terms


def rounded(value: Real, bits: int) -> Real:
    fraction, exponent = math.frexp(value)
    return Real(math.ldexp(round(math.ldexp(fraction, bits)), exponent - bits))


def polynomial(fit: Fit, bits: int) -> tuple[list[Real], Real]:
    """Its terms and its largest error. Each term is rounded before the later ones are fitted."""
    angles = (math.pi * (i + 0.5) / 120 for i in range(120))
    points = [Real(fit.low + (fit.high - fit.low) * (1 + math.cos(a)) / 2) for a in angles]
    columns = [[fit.weight(x) for x in points]]
    while len(columns) < fit.count:
        columns.append([a * x for a, x in zip(columns[-1], points, strict=True)])
    rest = [fit.function(x) * weight for x, weight in zip(points, columns[0], strict=True)]
    terms = []
    for i, column in enumerate(columns):
        terms.append(rounded(minimax(columns[i:], rest)[0], bits))
        rest = [a - terms[-1] * b for a, b in zip(rest, column, strict=True)]
    return terms, max(map(abs, rest))


# ---- The header


def literals(values: list[Real], bits: int) -> str:
    parts = (float(value).hex().split("p") for value in values)
    suffix = "f" if bits == 24 else ""
    return ", ".join(f"{digits.rstrip('0')}p{exponent}{suffix}" for digits, exponent in parts)


def print_type(bits: int) -> None:
    short = 16 if bits == 24 else 42  # so that its product with any exponent is exact
    for name, value, widths in [
        ("ln2", Real(2).ln(), [short, bits]),
        ("log10_2", Real(2).log10(), [short, bits]),
        ("log2_e", 1 / Real(2).ln(), [bits] * 2),
        ("log2_10", Real(10).ln() / Real(2).ln(), [bits] * 2),
        ("twelfth", ONE / 12, [bits] * 2),
        ("half_pi", PI / 2, [bits] * 3),
    ]:
        parts: list[Real] = []
        for width in widths:
            parts.append(rounded(value - sum(parts), width))
        print(f"static constant T {name}_parts[] = {{{literals(parts, bits)}}};")
    for fit in fits(bits):
        terms, error = polynomial(fit, bits)
        print(f"\n// {fit.meaning}")
        print(f"// P takes {fit.low} to {fit.high}, and adds an error of 2^{math.log2(error):.1f}.")
        print(f"static constant T {fit.name}_terms[] = {{{literals(terms, bits)}}};")


def main() -> None:
    print("// Written by tools/coefficients.py. A constant is the sum of its parts, and the terms")
    print("// of a polynomial start with the lowest.")
    print('#pragma once\n\n#include "compiler/builtins/types.h"\n\n#if BITS == 32\n')
    print_type(24)
    print("\n#else\n")
    print_type(53)
    decimal.getcontext().prec = 420
    fraction = int(2 ** (64 * 19) / (2 * atan_over_x(ONE)))
    words = ", ".join(f"{fraction >> 64 * i & 2**64 - 1:#018x}" for i in range(19, -1, -1))
    print("\n#endif\n\n// 2 / pi, with the point after the first word.")
    print(f"static constant ulong two_over_pi_words[] = {{{words}}};")


if __name__ == "__main__":
    main()
