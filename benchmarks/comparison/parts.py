"""The parts of a comparison. Each finds its peer, builds what it needs, and gives its races."""

import importlib.util
import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .machine import SOURCE, Absent, Command, Failure, Machine, link_from
from .targets import Race

GET_DPCPP = (
    "micromamba create -p PREFIX -c conda-forge dpcpp_linux-64 intel-opencl-rt; "
    "then give --dpcpp PREFIX"
)
GET_MKL = "micromamba create -p PREFIX -c conda-forge mkl mkl-include; then give --mkl PREFIX"
NO_POCL = "no PoCL: apt-get install pocl-opencl-icd"
GET_CUDA = "install the CUDA toolkit, or give --cuda PREFIX"
NVIDIA_OPENCL = "libnvidia-opencl.so.1"


@dataclass
class Setup:
    machine: Machine
    dpcpp: Path | None
    mkl: Path | None
    cuda: Path
    selector: str  # for the part "drivers"
    kernels: list[str]  # for the part "kernels"; all of them if it is empty
    build_only: bool
    absent: dict[str, str]  # what a part went on without, and how to get it


def find_in(prefix: Path | None, path: str, what: str, advice: str) -> Path:
    if prefix and (prefix / path).exists():
        return prefix / path
    raise Absent(f"no {what}{f' in {prefix}' if prefix else ''}: {advice}")


def intel_vendors(setup: Setup) -> str:
    return str(find_in(setup.dpcpp, "etc/OpenCL/vendors", "Intel CPU runtime", GET_DPCPP))


def pocl_vendors(setup: Setup) -> str:
    return str(setup.machine.write("pocl/pocl.icd", "libpocl.so.2\n").parent)


def machine_vendors(setup: Setup) -> str:
    """The machine's OpenCL drivers, and NVIDIA's even where its ICD file is not installed."""
    folder = os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors"
    texts = {path.name: path.read_text() for path in Path(folder).glob("*.icd")}
    if not Path("/dev/nvidiactl").exists() or any("libnvidia" in text for text in texts.values()):
        return folder
    for name, text in (texts | {"nvidia.icd": NVIDIA_OPENCL}).items():
        setup.machine.write(f"vendors/{name}", text)
    return str(setup.machine.scratch / "vendors")


def run_races(setup: Setup, command: Command, **variables: str) -> list[Race]:
    if setup.build_only:
        return []
    lines = setup.machine.run(command, **variables).splitlines()
    return [{"device": ""} | json.loads(line) for line in lines]


def run_bench(setup: Setup, options: Command, **variables: str) -> list[Race]:
    if setup.build_only:
        return []
    machine = setup.machine
    result = machine.attempt([machine.anydev, "bench", "--json", *options], **variables)
    if not result.stdout.endswith("\n}\n"):
        raise Failure(f"anydev bench did not finish: {result.stderr.strip()}")
    races = []
    for device in json.loads(result.stdout)["devices"]:
        rows = device.pop("rows")
        if not device.pop("passed") and all(row["outcome"] != "failed" for row in rows):
            raise Failure(f"the process of {device['id']} did not exit cleanly")
        machine.devices[device["id"]] = device
        races += [row | {"device": device["id"]} for row in rows]
    return races


# ---- Whole processes


def race_listings(setup: Setup) -> list[Race]:
    program = setup.machine.compile("listing.c", [])
    warm: Command = [program, "warm", setup.machine.anydev]
    vendors = machine_vendors(setup)
    try:
        sycl_ls = find_in(setup.dpcpp, "bin/sycl-ls", "sycl-ls", GET_DPCPP)
        # With its own runtime alone, sycl-ls is at its fastest.
        races = run_races(setup, [*warm, "sycl-ls", sycl_ls], OCL_ICD_VENDORS=intel_vendors(setup))
    except Absent as absent:
        setup.absent["ls"] = str(absent)
        races = run_races(setup, warm, OCL_ICD_VENDORS=vendors)
    clinfo = shutil.which("clinfo")
    if not clinfo:
        advice = "no clinfo: apt-get install clinfo"
        setup.absent["ls"] = "; ".join(filter(None, [setup.absent.get("ls"), advice]))
        return races
    setup.machine.note_version("clinfo", [clinfo, "--version"])
    cold: Command = [program, "cold", setup.machine.anydev, "clinfo -l", clinfo, "-l"]
    return races + run_races(setup, cold, OCL_ICD_VENDORS=vendors)


# ---- The CPU plugin


def bench_cpu(setup: Setup) -> list[Race]:
    return run_bench(setup, [], ANYDEV_BACKEND="cpu")


def bench_beside(
    setup: Setup, groups: list[str], name_of: Callable[[str], str], **variables: str
) -> list[Race]:
    """Races the CPU plugin and each OpenCL device, which `name_of` names from its own name."""
    variables["ANYDEV_BACKEND"] = "cpu,opencl"
    names = {}
    for device in setup.machine.list_devices(**variables):
        if device["backend"] == "opencl":
            name = names[f"raw {device['id']}"] = name_of(device["name"])
            setup.machine.versions[name] = device["driver_version"]
    races = []
    for group in groups if names else []:
        options = ["--device", "cpu:*", "--beside", "opencl", "--only", group]
        races += run_bench(setup, options, **variables)
    for race in races:
        for contender in race["contenders"]:
            contender["name"] = names.get(contender["name"], contender["name"])
    if not names and not setup.build_only:
        raise Absent("it lists no device")
    return races


def race_pocl(setup: Setup) -> list[Race]:
    def name_of(name: str) -> str:  # PoCL 4 renamed both
        return "PoCL basic" if name.startswith(("basic", "cpu-minimal")) else "PoCL pthread"

    variables = {"OCL_ICD_VENDORS": pocl_vendors(setup), "POCL_DEVICES": "basic pthread"}
    try:
        return bench_beside(setup, ["launch", "stream", "barrier"], name_of, **variables)
    except Absent as absent:
        raise Absent(NO_POCL) from absent


def race_beside_pocl(setup: Setup, command: Command) -> list[Race]:
    if setup.build_only:
        return []
    variables = {"ANYDEV_BACKEND": "cpu,opencl", "OCL_ICD_VENDORS": pocl_vendors(setup)}
    variables["POCL_DEVICES"] = "pthread"
    devices = {each["id"]: each for each in setup.machine.list_devices(**variables)}
    if "opencl:0" not in devices:
        raise Absent(NO_POCL)
    setup.machine.versions["PoCL pthread"] = devices["opencl:0"]["driver_version"]
    return run_races(setup, command, **variables)


def race_kernels(setup: Setup) -> list[Race]:
    program = setup.machine.compile("kernels.c", [])
    return race_beside_pocl(setup, [program, SOURCE, "PoCL pthread", *setup.kernels])


def race_images(setup: Setup) -> list[Race]:
    program = setup.machine.compile("images.c", [])
    return race_beside_pocl(setup, [program, SOURCE, "cpu:0", "PoCL pthread", "512"])


def race_intel(setup: Setup) -> list[Race]:
    groups = ["launch", "stream", "barrier"]
    vendors = intel_vendors(setup)
    return bench_beside(setup, groups, lambda _: "Intel CPU runtime", OCL_ICD_VENDORS=vendors)


def race_openmp(setup: Setup) -> list[Race]:
    header = setup.machine.write("has_openmp.c", "#include <omp.h>\n")
    if cc := shutil.which(os.environ.get("CC", "cc")):
        try:
            setup.machine.run([cc, "-fopenmp", "-fsyntax-only", header])
        except Failure as failure:
            raise Absent(f"{cc} has no OpenMP: set CC=gcc, or install libomp-dev") from failure
    program = setup.machine.compile("openmp.c", ["-fopenmp", "-march=native"])
    return run_races(setup, [program], ANYDEV_BACKEND="cpu")


def race_sycl(setup: Setup) -> list[Race]:
    icpx = find_in(setup.dpcpp, "bin/icpx", "DPC++", GET_DPCPP)
    setup.machine.note_version("DPC++", [icpx, "--version"])
    flags = ["-fsycl", *link_from(icpx.parents[1] / "lib")]
    program = setup.machine.compile("sycl.cpp", flags, icpx)
    return run_races(setup, [program], ANYDEV_BACKEND="cpu", OCL_ICD_VENDORS=intel_vendors(setup))


def race_mkl(setup: Setup) -> list[Race]:
    include = find_in(setup.mkl, "include/mkl.h", "MKL", GET_MKL).parent
    flags = [f"-I{include}", *link_from(include.parent / "lib"), "-lmkl_rt"]
    program = setup.machine.compile("mkl.c", flags)
    config = setup.machine.write("one-thread.conf", "[plugin cpu]\nthreads = 1\n")
    variables = {"ANYDEV_CONFIG": str(config), "MKL_THREADING_LAYER": "sequential"}
    races = run_races(setup, [program], ANYDEV_BACKEND="cpu", **variables)
    if races:
        setup.machine.versions["MKL"] = races[0]["contenders"][1]["name"]
    return races


# ---- Other devices


def bench_drivers(setup: Setup) -> list[Race]:
    vendors = machine_vendors(setup)
    listing: Command = [setup.machine.anydev, "ls", "--json", "--device", setup.selector]
    if not json.loads(setup.machine.run(listing, OCL_ICD_VENDORS=vendors))["devices"]:
        raise Absent(f"no device matches {setup.selector}: see anydev doctor")
    return run_bench(setup, ["--device", setup.selector], OCL_ICD_VENDORS=vendors)


def race_curand(setup: Setup) -> list[Race]:
    include = find_in(setup.cuda, "include/curand.h", "cuRAND", GET_CUDA).parent
    flags = [f"-I{include}", *link_from(setup.cuda / "lib64"), "-lcurand", "-lcudart"]
    program = setup.machine.compile("curand.c", flags)
    if not setup.build_only and not setup.machine.list_devices(ANYDEV_BACKEND="cuda"):
        raise Absent("no CUDA device: see anydev doctor")
    setup.machine.versions["cuRAND"] = (setup.cuda / "lib64" / "libcurand.so").resolve().name
    return run_races(setup, [program], ANYDEV_BACKEND="cuda,cpu")


def race_textures(setup: Setup) -> list[Race]:
    program = setup.machine.compile("images.c", [])
    if not setup.build_only and not setup.machine.list_devices(ANYDEV_BACKEND="cuda"):
        raise Absent("no CUDA device: see anydev doctor")
    vendors = str(setup.machine.write("nvidia/nvidia.icd", NVIDIA_OPENCL).parent)
    command: Command = [program, SOURCE, "cuda:0", "NVIDIA OpenCL", "4096"]
    return run_races(setup, command, ANYDEV_BACKEND="cuda,opencl", OCL_ICD_VENDORS=vendors)


def race_nvcc(setup: Setup) -> list[Race]:
    machine = setup.machine
    nvcc = find_in(setup.cuda, "bin/nvcc", "nvcc", GET_CUDA)
    program = machine.compile("nvcc.c", ["-lm"])
    if setup.build_only:
        return []
    if not machine.list_devices(ANYDEV_BACKEND="cuda"):
        raise Absent("no CUDA device: see anydev doctor")
    machine.versions["nvcc"] = machine.run([nvcc, "--version"]).splitlines()[-2]
    sources = SOURCE / "benchmarks" / "nvcc"
    options: Command = ["-x", "cu", "-include", sources / "opencl.cuh", "-cubin", "-arch=native"]
    for source in sources.glob("*.cl"):
        machine.run([nvcc, *options, source, "-o", machine.scratch / f"{source.stem}.cubin"])
    config = machine.write("no-cache.conf", "[anydev]\ncache = no\n")
    variables = {"ANYDEV_CONFIG": str(config), "CUDA_CACHE_PATH": str(machine.scratch / "cuda")}
    return run_races(setup, [program, sources, machine.scratch], ANYDEV_BACKEND="cuda", **variables)


def race_vulkan(setup: Setup) -> list[Race]:
    if not Path("/usr/include/vulkan/vulkan_core.h").exists() and "CPATH" not in os.environ:
        raise Absent("no headers for Vulkan: apt-get install libvulkan-dev")
    program = setup.machine.compile("vulkan.c", ["-l:libvulkan.so.1"])
    devices = setup.machine.list_devices(ANYDEV_BACKEND="cuda,vulkan")
    ids = [each["id"] for each in devices]
    own = [each for each in ids if each.startswith("vulkan:")]
    if not own and not setup.build_only:
        raise Absent("no Vulkan device: see anydev doctor")
    if "cuda:0" not in ids:
        setup.absent["vulkan"] = "no CUDA device: see anydev doctor"
    command: Command = [program, SOURCE, *own[:1], *{"cuda:0"} & set(ids)]
    return run_races(setup, command, ANYDEV_BACKEND="cuda,vulkan")


def race_isolation(setup: Setup) -> list[Race]:
    machine = setup.machine
    program = machine.compile("isolation.c", [])
    races = []
    for backend in "cpu", "cuda":
        if not machine.list_devices(ANYDEV_BACKEND=backend):
            setup.absent["isolation"] = "no CUDA device: see anydev doctor"
            continue
        plugin = next(machine.build.glob(f"lib*/anydev/libanydev_{backend}.so")).resolve()
        text = f"[anydev]\nisolate = apart\n[plugin apart]\npath = {plugin}\n"
        config = str(machine.write("isolation.conf", text))
        command: Command = [program, SOURCE, "apart:0", f"{backend}:0"]
        races += run_races(setup, command, ANYDEV_CONFIG=config, ANYDEV_BACKEND=f"apart,{backend}")
    return races


def race_cupy(setup: Setup) -> list[Race]:
    machine = setup.machine
    package = machine.build / "python"
    if not (package / "anydev").exists():
        raise Absent("the build has no Python package: configure with -DANYDEV_BUILD_PYTHON=ON")
    if not importlib.util.find_spec("cupy"):
        raise Absent(f"{sys.executable} has no CuPy: pip install cupy-cuda13x")
    if not setup.build_only and not machine.list_devices(ANYDEV_BACKEND="cuda"):
        raise Absent("no CUDA device: see anydev doctor")
    command: Command = [sys.executable, "-B", SOURCE / "benchmarks" / "against_cupy.py"]
    path = os.pathsep.join(filter(None, [str(package), os.environ.get("PYTHONPATH")]))
    races = run_races(setup, command, ANYDEV_BACKEND="cuda", PYTHONPATH=path)
    if races:
        machine.versions["CuPy"] = races[0]["contenders"][1]["name"]
    return races


PARTS: dict[str, Callable[[Setup], list[Race]]] = {
    "ls": race_listings,
    "cpu": bench_cpu,
    "pocl": race_pocl,
    "kernels": race_kernels,
    "images": race_images,
    "intel": race_intel,
    "openmp": race_openmp,
    "sycl": race_sycl,
    "mkl": race_mkl,
    "drivers": bench_drivers,
    "curand": race_curand,
    "nvcc": race_nvcc,
    "cupy": race_cupy,
    "textures": race_textures,
    "vulkan": race_vulkan,
    "isolation": race_isolation,
}
