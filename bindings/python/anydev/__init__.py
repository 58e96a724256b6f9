"""One list of a machine's compute devices, and one way to use any of them."""

from . import _native
from ._arguments import Local, Parameter
from ._bundle import compile
from ._device import (
    Array,
    Device,
    Format,
    Graph,
    Image,
    Kernel,
    PoolStats,
    Program,
    Queue,
    Rng,
    device,
    device_for_rank,
    devices,
)
from ._errors import (
    AlreadyInitializedError,
    BackendError,
    BuildError,
    ConfigError,
    DeviceLostError,
    Error,
    ForkedError,
    InvalidArgumentError,
    NoDeviceError,
    OutOfMemoryError,
    ShutdownError,
    TooLargeError,
    UnsupportedError,
    WaitTimeoutError,
)
from ._image import AddressMode, Channels, Filter, ImageType, Sampler
from ._importing import from_cuda_array_interface, from_dlpack
from ._memory import Kind as MemoryKind
from ._queue import Event
from ._rng import Engine
from ._startup import Skipped, init, skipped

__version__: str = _native.version()

__all__ = [
    "AddressMode",
    "AlreadyInitializedError",
    "Array",
    "BackendError",
    "BuildError",
    "Channels",
    "ConfigError",
    "Device",
    "DeviceLostError",
    "Engine",
    "Error",
    "Event",
    "Filter",
    "ForkedError",
    "Format",
    "Graph",
    "Image",
    "ImageType",
    "InvalidArgumentError",
    "Kernel",
    "Local",
    "MemoryKind",
    "NoDeviceError",
    "OutOfMemoryError",
    "Parameter",
    "PoolStats",
    "Program",
    "Queue",
    "Rng",
    "Sampler",
    "ShutdownError",
    "Skipped",
    "TooLargeError",
    "UnsupportedError",
    "WaitTimeoutError",
    "compile",
    "device",
    "device_for_rank",
    "devices",
    "from_cuda_array_interface",
    "from_dlpack",
    "init",
    "skipped",
]
