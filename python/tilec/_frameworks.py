"""What a launch must know of each framework's arrays, beyond DLPack. None is imported here."""

import numbers
import sys
from collections.abc import Callable
from typing import Any

# DLPack's kinds of device.
CUDA, ROCM, CUDA_MANAGED = 2, 10, 13

Share = Callable[[Any], object]
CurrentStream = Callable[[int], int]


def _share_cupy(array: Any) -> object:
    return array.__dlpack__(stream=-1)


def _stream_of_cupy(gpu: int) -> int:
    return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)


def _share_reinterpreted(wrapper: Any) -> object:
    """Of what `triton.reinterpret` gives. Its f8 travels as bits, which are unsigned."""
    torch, tensor = sys.modules["torch"], wrapper.base.detach()
    return torch.utils.dlpack.to_dlpack(
        tensor.view(torch.uint8) if tensor.itemsize == 1 else tensor
    )


def _stream_of_cpu(_: int) -> int:
    return 0


def framework_of(kind: type) -> tuple[Share, CurrentStream] | None:
    """How to get an array's capsule with no waiting, and the stream that is current on a GPU."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    triton = sys.modules.get("triton")
    is_reinterpreted = triton and issubclass(kind, getattr(triton, "TensorWrapper", ()))
    if torch and (is_reinterpreted or issubclass(kind, torch.Tensor)):
        # Tensor.__dlpack__ and torch.cuda.current_stream each take longer than a whole launch.
        stream = getattr(torch._C, "_cuda_getCurrentRawStream", _stream_of_cpu)
        return _share_reinterpreted if is_reinterpreted else torch.utils.dlpack.to_dlpack, stream
    if cupy and issubclass(kind, cupy.ndarray):
        return _share_cupy, _stream_of_cupy
    return None


def hand_over(array: Any, stream: int) -> object:
    """Has `stream` wait for the work on a GPU's array. Gives the array, or its capsule."""
    kind = array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else None
    if kind in (CUDA, CUDA_MANAGED):
        return array.__dlpack__(stream=stream or 1)  # 1 is DLPack's name for the default stream.
    return array.__dlpack__(stream=stream) if kind == ROCM else array


def plain_number(value: Any) -> int | float | None:
    """For bool, and NumPy's scalars."""
    numpy = sys.modules.get("numpy")
    if isinstance(value, numbers.Integral) or (numpy and isinstance(value, numpy.bool_)):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None
