"""What anydev sets out to reach, and how a race is judged against it.

Every ratio is turned so that more is better: a peer's time over anydev's, or the bytes allowed or
needed over the bytes taken.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from statistics import geometric_mean
from typing import Any

# A row of `anydev bench --json`, or a line from a program in benchmarks/, with its "device".
Race = dict[str, Any]
MIB = 1 << 20


@dataclass(frozen=True)
class Figure:
    ratio: float
    detail: str


def worst(figures: list[Figure]) -> Figure:
    return min(figures, key=lambda figure: figure.ratio)


def mean(figures: list[Figure]) -> Figure:
    return Figure(geometric_mean(each.ratio for each in figures), f"of {len(figures)}")


@dataclass(frozen=True)
class Target:
    label: str
    work: str
    judge: Callable[[Race], Figure | None]
    least: float
    part: str  # of tools/compare, that has to run for it
    device: str = "*"
    combine: Callable[[list[Figure]], Figure] = worst  # if several races match


@dataclass(frozen=True)
class Verdict:
    label: str
    device: str
    ratio: float | None  # None if it was not measured, and then `detail` says why
    target: float
    met: bool | None
    detail: str


def format_time(nanoseconds: float) -> str:
    for unit, size in ("s", 1e9), ("ms", 1e6), ("us", 1e3):
        if nanoseconds >= 0.9995 * size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.3g} ns"


def format_ratio(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"


def describe(race: Race, contender: dict[str, Any]) -> str:
    median = contender["median_ns"]
    spread = f"+-{(contender['high_ns'] - contender['low_ns']) / median / 2:.0%}"
    if not race["amount"]:
        return f"{format_time(median)} {spread}"
    unit = "B" if race["unit"] == "bytes" else race["unit"]
    return f"{race['amount'] / median:.4g} G{unit}/s {spread}"


def against(*patterns: str) -> Callable[[Race], Figure | None]:
    """Judges by the fastest of the peers whose names match."""

    def judge(race: Race) -> Figure | None:
        ours, *others = race["contenders"]
        peers = [each for each in others if any(fnmatchcase(each["name"], p) for p in patterns)]
        if not peers:
            return None
        peer = min(peers, key=lambda each: each["median_ns"])
        detail = f"{describe(race, ours)}; {peer['name']}: {describe(race, peer)}"
        if "reserved_bytes" in race:
            detail += f"; {race['reserved_bytes'] / MIB:.1f} MiB reserved"
        return Figure(peer["median_ns"] / ours["median_ns"], detail)

    return judge


def named_against_peer(race: Race) -> Figure | None:
    figure = against("*")(race)
    return figure and Figure(figure.ratio, f"{race['work']}: {figure.detail}")


def peak_memory(race: Race) -> Figure:
    return Figure(5 * MIB / race["peak_bytes"], f"{race['peak_bytes'] / MIB:.2f} MiB")


def pool_overhead(race: Race) -> Figure:
    overhead = race["reserved_bytes"] / race["live_bytes"]
    return Figure(1 / overhead, f"{overhead:.2f} x {race['live_bytes'] / MIB:,.0f} MiB reserved")


DPCPP = against("DPC++")
RAW = against("raw *")
BEST = against("OpenMP", "PoCL *", "Intel *")
POCL = against("PoCL *")
MKL = against("MKL *")
CUPY = against("CuPy *")
CURAND = against("cuRAND *")
BY_HAND = against("staged by hand")
DIRECT = against("anydev, direct")
UNCHANGED = against("anydev, unchanged")
COLD = against("anydev, cold")

# fmt: off
TARGETS = [
    Target("ls, warm / sycl-ls", "ls-warm", against("sycl-ls"), 15, "ls"),
    Target("ls, warm: 5 MiB / its peak memory", "ls-memory", peak_memory, 1, "ls"),
    Target("ls, cold / clinfo -l", "ls-cold", against("clinfo -l"), 0.95, "ls"),
    Target("get the device / DPC++", "device-get", DPCPP, 6, "sycl", "cpu:*"),
    Target("set the device / DPC++'s get", "device-set", DPCPP, 6, "sycl", "cpu:*"),
    Target("index and back / two of DPC++'s get", "device-index", DPCPP, 6, "sycl", "cpu:*"),
    Target("alloc + free / malloc", "alloc-free", against("malloc"), 1, "cpu"),
    Target("alloc + free / DPC++", "alloc-free", DPCPP, 60, "sycl", "cpu:*"),
    Target("alloc + free, two threads / DPC++", "alloc-threads", DPCPP, 150, "sycl", "cpu:*"),
    Target("alloc + free, busy / idle", "alloc-busy", against("anydev, *"), 1 / 5, "cpu"),
    Target("freed by another thread / its own", "alloc-handover", against("anydev, *"), 1 / 5,
           "cpu"),
    Target("pool: live peak / reserved", "pool-overhead", pool_overhead, 1 / 1.3, "cpu"),
    Target("pointer query / DPC++", "pool-query", DPCPP, 60, "sycl", "cpu:*"),
    Target("launch + sync / DPC++", "launch-sync", DPCPP, 10, "sycl", "cpu:*"),
    Target("the same, denormals flushed / DPC++", "launch-sync-ftz", DPCPP, 10, "sycl", "cpu:*"),
    Target("launch + sync / PoCL basic", "launch-sync", against("PoCL basic"), 1, "pocl", "cpu:*"),
    Target("triad / the best CPU peer", "stream-triad", BEST, 0.95, "openmp", "cpu:*"),
    Target("copy / the best CPU peer", "stream-copy", BEST, 0.95, "openmp", "cpu:*"),
    Target("fill / the best CPU peer", "stream-fill", BEST, 0.95, "openmp", "cpu:*"),
    Target("reduction / PoCL", "barrier-reduce", POCL, 6, "pocl", "cpu:*"),
    Target("tiled GEMM / PoCL", "barrier-gemm", POCL, 9, "pocl", "cpu:*"),
    Target("kernels, geometric mean / PoCL", "kernel-*", POCL, 3, "kernels", "cpu:*", mean),
    Target("kernels, the lowest / PoCL", "kernel-*", named_against_peer, 0.9, "kernels", "cpu:*"),
    Target("vload_half / loading floats", "load-half", against("anydev, *"), 1, "kernels", "cpu:*"),
    Target("launch / raw OpenCL", "launch-only", RAW, 1 / 1.05, "drivers", "opencl:*"),
    Target("launch + sync / raw OpenCL", "launch-sync", RAW, 1 / 1.05, "drivers", "opencl:*"),
    Target("launch / raw CUDA", "launch-only", RAW, 0.98, "drivers", "cuda:*"),
    Target("launch + sync / raw CUDA", "launch-sync", RAW, 1 / 1.05, "drivers", "cuda:*"),
    Target("replay / a raw CUDA graph", "replay-only", RAW, 0.95, "drivers", "cuda:*"),
    Target("replay + sync / a raw CUDA graph", "replay-sync", RAW, 0.95, "drivers", "cuda:*"),
    Target("CUDA replay / direct launches", "replay-only", DIRECT, 3, "drivers", "cuda:*"),
    Target("CPU replay / direct launches", "replay-only", DIRECT, 2, "cpu", "cpu:*"),
    Target("updated replay / unchanged", "update-only", UNCHANGED, 0.9, "drivers", "cuda:*"),
    Target("updated replay + sync / unchanged", "update-sync", UNCHANGED, 0.9, "drivers", "cuda:*"),
    Target("prime sizes / round ones", "prime-*", against("anydev, round"), 0.9, "drivers"),
    Target("triad, OpenCL C / CUDA C", "stream-triad", RAW, 0.98, "drivers", "cuda:*"),
    Target("queue-ordered alloc / cuMemAllocAsync", "alloc-queued", RAW, 30, "drivers", "cuda:*"),
    Target("from malloc memory / cuMemcpy", "malloc-upload", RAW, 3, "drivers", "cuda:*"),
    Target("to malloc memory / cuMemcpy", "malloc-download", RAW, 3, "drivers", "cuda:*"),
    Target("CUDA to OpenCL / by hand", "twin-to", BY_HAND, 0.95, "drivers", "cuda:*"),
    Target("OpenCL to CUDA / by hand", "twin-from", BY_HAND, 0.95, "drivers", "cuda:*"),
    Target("4 MiB between them / by hand", "twin-small", BY_HAND, 0.95, "drivers", "cuda:*"),
    Target("CPU program, cached / cold", "program-cache", COLD, 30, "cpu", "cpu:*"),
    Target("CPU program, from a bundle / cold", "program-bundle", COLD, 100, "cpu", "cpu:*"),
    Target("CUDA program, cached / cold", "program-cache", COLD, 30, "drivers", "cuda:*"),
    *(Target(f"{name} / nvcc", name, against("nvcc"), 1 / 1.02, "nvcc", "cuda:*")
      for name in ("sgemm", "reduction", "maths")),
    *(Target(f"cold build of {name} / NVRTC", f"cold build: {name}", against("NVRTC"), 1 / 2,
             "nvcc", "cuda:*") for name in ("sgemm", "reduction", "maths")),
    Target("mt19937, 2^16 floats / MKL", "mt19937: 2^16 uniform*", MKL, 4, "mkl", "cpu:*"),
    Target("mt19937, 2^26 floats / MKL", "mt19937: 2^26 uniform*", MKL, 4, "mkl", "cpu:*"),
    Target("mcg59, 2^16 floats / MKL", "mcg59: 2^16 uniform*", MKL, 2, "mkl", "cpu:*"),
    Target("mcg59, 2^26 floats / MKL", "mcg59: 2^26 uniform*", MKL, 2, "mkl", "cpu:*"),
    Target("mt19937 / cuRAND's", "mt19937: * uniform*", CURAND, 0.6, "curand", "cuda:*"),
    Target("mcg59 / cuRAND's Philox", "mcg59: * uniform*", CURAND, 0.95, "curand", "cuda:*"),
    Target("Philox / cuRAND's", "philox: * uniform*", CURAND, 0.95, "curand", "cuda:*"),
    Target("normal floats / cuRAND's", "philox: * normal*", CURAND, 0.95, "curand", "cuda:*"),
    *(Target(f"{work} / raw Vulkan", f"{work} on vulkan", RAW, 0.9, "vulkan", "vulkan:*")
      for work in ("launch", "launch + sync")),
    *(Target(f"{work}, vulkan / cuda", f"{work} on vulkan", against("cuda:*"), least, "vulkan",
             "vulkan:*") for work, least in (("triad", 0.95), ("reduce", 0.9), ("gemm", 0.8))),
    *(Target(f"isolated {work} / direct", f"isolated {work}", against("direct"), least, "isolation",
             device) for work, least, device in (("triad", 0.98, "cpu:*"),
             ("launch", 0.98, "cuda:*"), ("launch + sync", 0.9, "cuda:*"),
             ("pinned copy", 0.9, "cuda:*"))),
    Target("reset / a fresh process", "isolated reset", against("a fresh process"), 1 / 1.5,
           "isolation", "cuda:*"),
    Target("Python launch / CuPy", "python-launch", CUPY, 1.2, "cupy", "cuda:*"),
    Target("Python launch + sync / CuPy", "python-launch-sync", CUPY, 1, "cupy", "cuda:*"),
    Target("Python empty / CuPy", "python-empty", CUPY, 1.5, "cupy", "cuda:*"),
    *(Target(f"Python to_numpy, {case} / CuPy", f"python-to-numpy: {case}", CUPY, 1, "cupy",
             "cuda:*") for case in ("launched", "1 KiB", "1 MiB", "8 MiB", "128 MiB")),
]
# fmt: on


def verdicts_on(target: Target, races: list[Race], gaps: dict[str, str]) -> Iterator[Verdict]:
    """One for each device that ran the work."""
    figures: dict[str, list[Figure]] = {}
    reasons = {}
    for race in races:
        device = race["device"]
        if not (fnmatchcase(race["work"], target.work) and fnmatchcase(device, target.device)):
            continue
        if race.get("reason"):
            reasons[device] = f"{race['outcome']}: {race['reason']}"
        elif figure := target.judge(race):
            figures.setdefault(device, []).append(figure)
    if not figures and not reasons:
        reasons[""] = gaps.get(target.part, "no such device ran it beside that peer")
    for device, found in figures.items():
        whole = target.combine(found)
        is_met = whole.ratio >= target.least
        yield Verdict(target.label, device, whole.ratio, target.least, is_met, whole.detail)
    for device, reason in reasons.items():
        yield Verdict(target.label, device, None, target.least, None, reason)


def judge_all(races: list[Race], gaps: dict[str, str]) -> list[Verdict]:
    """`gaps` says, for each part that did not run, why."""
    return [verdict for target in TARGETS for verdict in verdicts_on(target, races, gaps)]
