"""Where an array lies in a GPU's memory, and sizes as the command reads them."""

from __future__ import annotations

import ctypes
import math
import operator
import re
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from ._library import Error

POINTER_CONTEXT = 1
LEGACY_STREAM = 1
DLPACK_HOSTS = (1, 3)  # plain and pinned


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


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device", ctypes.c_int32 * 2),
        ("axis_count", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    )


def dlpack_memory(name: str, capsule: object) -> Memory:
    """The capsule is only read, so it still frees what it holds."""
    opener = ctypes.PYFUNCTYPE(ctypes.POINTER(DLTensor), ctypes.py_object, ctypes.c_char_p)
    tensor = opener(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor").contents
    if tensor.device[0] in DLPACK_HOSTS:
        raise host_error(name)
    address, bits = tensor.data + tensor.offset, tensor.bits * tensor.lanes
    shape = tensor.shape[: tensor.axis_count]
    strides = [bits * each for each in tensor.strides[: len(shape)]] if tensor.strides else None
    first_bit, bit_count = dense_memory(name, 8 * address, bits, shape, strides)
    return Memory(first_bit // 8, (bit_count + 7) // 8)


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
    if hasattr(array, "__dlpack__"):
        return dlpack_memory(name, array.__dlpack__())
    if type(array).__name__ == "PyCapsule":
        return dlpack_memory(name, array)
    raise TypeError(
        f"{name} is a {type(array).__name__}; give an array with __cuda_array_interface__, "
        "data_ptr() or DLPack, as PyTorch's, CuPy's, JAX's and Numba's have"
    )


def is_stretch(tensor: Any) -> bool:
    """A module's owner cannot leave out its empty, sparse or expanded tensors, so this does."""
    try:
        tensor_memory("", tensor)
    except ValueError:
        return False
    return True


def members(name: str, holder: Any) -> list[tuple[Any, object]] | None:
    """The named members of a dict, a list or a module; None for anything else."""
    if isinstance(holder, (list, tuple)):
        return [(f"{name or 'buffers'}[{i}]", each) for i, each in enumerate(holder)]
    if isinstance(holder, Mapping):
        found = list(holder.items())
    elif hasattr(holder, "named_parameters"):
        tensors = [*holder.named_parameters(), *holder.named_buffers()]
        found = [(key, tensor) for key, tensor in tensors if is_stretch(tensor)]
        if tensors and not any(tensor.is_cuda for _, tensor in tensors):
            raise host_error(name or "the module")
    else:
        return None
    return [(f"{name}.{key}" if name else key, each) for key, each in found]


def leaves(name: Any, holder: object) -> Iterator[tuple[Any, object]]:
    found = members(str(name), holder)
    if found is None:
        yield name, holder
    for member in found or ():
        yield from leaves(*member)


def named_arrays(holder: object) -> dict[Any, object]:
    """The arrays of dicts, lists and modules, which may hold each other, by names such as
    "model.head.weight" and "caches[3]"."""
    if members("", holder) is None:
        raise TypeError(
            f"the arrays are a {type(holder).__name__}; give a dict, a list or a torch.nn.Module"
        )
    arrays: dict[Any, object] = {}
    for name, array in leaves("", holder):
        if arrays.setdefault(name, array) is not array:
            raise ValueError(f"two arrays are named {name!r}; rename one")
    return arrays


def wait_for(array: Any, address: int) -> None:
    """Waits for the stream in which the array says that it is still being written."""
    if callable(getattr(array, "data_ptr", None)):
        return
    # An export by DLPack makes the legacy stream wait.
    stream = getattr(array, "__cuda_array_interface__", {"stream": LEGACY_STREAM}).get("stream")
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
