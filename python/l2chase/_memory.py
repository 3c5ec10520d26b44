"""Where an array lies in a GPU's memory, and sizes as the command reads them."""

from __future__ import annotations

import ctypes
import math
import operator
import re
from typing import Any, NamedTuple, Sequence

from ._library import Error

POINTER_CONTEXT = 1


class Memory(NamedTuple):
    address: int
    size: int


def dense_memory(
    name: str, address: int, item: int, shape: Sequence[int], strides: Sequence[int] | None
) -> Memory:
    """Strides are in bytes. Axes may be in any order or reversed, as long as they leave no gap."""
    size = item * math.prod(shape)
    if size == 0:
        raise ValueError(f"{name} is empty; leave it out")
    axes = sorted((abs(stride), n, stride < 0) for n, stride in zip(shape, strides or ()) if n > 1)
    span = item
    for stride, length, is_reversed in axes:
        if stride != span:
            raise ValueError(
                f"{name} is a view with gaps or repeats; give the whole array that it is a view of"
            )
        address -= stride * (length - 1) if is_reversed else 0
        span *= length
    return Memory(address, size)


def host_error(name: str) -> ValueError:
    return ValueError(f"{name} is in host memory; move it to the GPU first")


def tensor_memory(name: str, tensor: Any) -> Memory:
    if not getattr(tensor, "is_cuda", True):
        raise host_error(name)
    if not hasattr(tensor, "stride"):
        return dense_memory(name, tensor.data_ptr(), 1, [tensor.nbytes], None)
    if "strided" not in str(getattr(tensor, "layout", "strided")):
        raise ValueError(f"{name} is sparse; give its values and its indices")
    item = tensor.element_size()
    strides = [item * stride for stride in tensor.stride()]
    return dense_memory(name, tensor.data_ptr(), item, tensor.shape, strides)


def memory_of(name: str, array: Any) -> Memory:
    # PyTorch refuses the interface for parameters and for types that NumPy lacks.
    if callable(getattr(array, "data_ptr", None)):
        return tensor_memory(name, array)
    described = getattr(array, "__cuda_array_interface__", None)
    if described is not None:
        item = int(re.sub(r"\D*(\d+).*", r"\1", described["typestr"]))
        shape, strides = described["shape"], described.get("strides")
        return dense_memory(name, described["data"][0], item, shape, strides)
    if hasattr(array, "__array_interface__") or isinstance(array, (bytes, bytearray, memoryview)):
        raise host_error(name)
    raise TypeError(
        f"{name} is a {type(array).__name__}; give an array with __cuda_array_interface__ or "
        "data_ptr(), as PyTorch's, CuPy's and Numba's have"
    )


def wait_for(array: Any, address: int) -> None:
    """Waits for the stream in which the array says that it is still being written."""
    if callable(getattr(array, "data_ptr", None)):
        return
    stream = array.__cuda_array_interface__.get("stream")
    if stream is None:
        return
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    # The default streams, 1 and 2, are those of whichever context is current.
    driver.cuPointerGetAttribute(ctypes.byref(context), POINTER_CONTEXT, ctypes.c_uint64(address))
    is_pushed = bool(context) and driver.cuCtxPushCurrent_v2(context) == 0
    status = driver.cuStreamSynchronize(ctypes.c_void_p(stream))
    if is_pushed:
        driver.cuCtxPopCurrent_v2(ctypes.byref(context))
    if status != 0:
        raise Error(f"CUDA failed with error {status} while waiting for the array's stream")


def read_size(name: str, size: int | str) -> int:
    if isinstance(size, str):
        match = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmg])(?:i?b)?|b)?\s*", size.lower())
        count = round(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")) if match else 0
    else:
        count = operator.index(size)
    if not 0 < count < 2**53:
        raise ValueError(f"{name}={size!r} is no size; give bytes above 0, or text such as '23M'")
    return count
