"""A GPU for machines that have none. It computes on the CPU, and refuses what `cuda` or `mps` refuses.

A tensor is on the device if its storage is marked, so views and parameters follow as they really do. Every call from
Python is checked. What autograd does by itself in a backward pass is not.
"""

import threading
from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import patch

import torch
import torch._dynamo  # on import, it reads functions that the stand-in replaces
from torch import Tensor
from torch.overrides import TorchFunctionMode

from synth.core import devices

CPU = torch.device("cpu")
MOVES = {"to", "cpu", "cuda", "type_as"}
# These take only a shape or a type from their other tensor, or may copy from another device.
ACROSS_DEVICES = {"copy_", "expand_as", "view_as", "reshape_as", "_has_compatible_shallow_copy_type", "__set__"}
INDEXING = {"__getitem__", "__setitem__"}


def tensors_in(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple) and not (value and isinstance(value[0], int | float) and len(value) > 16):
        for each in value:
            yield from tensors_in(each)


def is_marked(tensor):
    with torch._C.DisableTorchFunction():
        return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "on_stand_in")


class StandIn(TorchFunctionMode):
    def __init__(self, kind, has_kernels=True):
        super().__init__()
        self.device, self.has_kernels, self.used = torch.device(kind, 0), has_kernels, set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            return self._property(function, args[0])
        if name in MOVES:
            return self._moved(name, args[0], args[1:], kwargs)
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        inputs = [*tensors_in([*args, *kwargs.values()])]
        on_device = any(map(is_marked, inputs))
        if kwargs.get("device") is not None:
            if on_device := self._is_mine(kwargs["device"]):
                kwargs["device"] = CPU
            if name in ("as_tensor", "asarray") and inputs and is_marked(inputs[0]) != on_device:
                args = (args[0].clone(), *args[1:])
        elif on_device:
            self._check(name, args, kwargs, inputs)
        if on_device and not self.has_kernels and name != "empty":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging...")
        result = function(*args, **kwargs)
        if on_device:
            self.used.add(name)
            self._mark(each for each in tensors_in(result) if name not in ACROSS_DEVICES or is_marked(args[0]))
        return result

    def _is_mine(self, device):
        if (kind := torch.device(device).type) not in ("cpu", "meta", self.device.type):
            raise RuntimeError(f"torch is not linked with support for {kind} devices")
        return kind == self.device.type

    def _mark(self, tensors):
        for tensor in tensors:
            if self.device.type == "mps" and tensor.dtype == torch.float64:
                raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
            tensor.untyped_storage().on_stand_in = True

    def _property(self, getter, tensor):
        value, name = getter(tensor), getter.__self__.__name__
        if name in ("device", "is_cpu", "is_cuda", "is_mps", "grad") and is_marked(tensor):
            if name != "grad":
                return self.device if name == "device" else name == f"is_{self.device.type}"
            self._mark(tensors_in(value))
        return value

    def _moved(self, name, tensor, args, kwargs):
        copy = kwargs.pop("copy", False)
        if args and isinstance(args[0], Tensor):
            device, dtype, layout = self.device if is_marked(args[0]) else args[0].device, args[0].dtype, None
        else:
            device, dtype, _, layout = torch._C._nn._parse_to(*(args if name == "to" else [name]), **kwargs)
        on_device = is_marked(tensor) if device is None else self._is_mine(device)
        copy = copy or on_device != is_marked(tensor)
        result = tensor.to(
            CPU if on_device else device, dtype, copy=copy, memory_format=layout or torch.preserve_format
        )
        self._mark([result] if on_device else [])
        return result

    def _check(self, name, args, kwargs, inputs):
        if name in ("numpy", "__array__", "pin_memory", "to_mkldnn"):
            raise TypeError(f"{name} needs a CPU tensor, and got one on {self.device}. Use Tensor.cpu() first")
        if name in INDEXING:  # indices may be on the CPU, and a slice is filled by a copy
            indices = [*tensors_in(args[1])]
            if not any(index.ndim for index in indices):
                return
            inputs = [args[0], *tensors_in(args[2:]), *filter(is_marked, indices)]
        if name not in ACROSS_DEVICES:
            on_cpu = [each for each in inputs if each.ndim and not is_marked(each) and not each.is_meta]
            if on_cpu and any(map(is_marked, inputs)):
                raise RuntimeError(f"Expected all tensors to be on the same device, but {name} got two: {self.device}")
        if self.device.type == "mps" and name == "adaptive_avg_pool2d":
            wanted = args[1] if len(args) > 1 else kwargs["output_size"]
            sizes = zip(args[0].shape[-2:], [wanted] * 2 if isinstance(wanted, int) else wanted, strict=True)
            if any(max(size) % min(size) for size in sizes):
                raise RuntimeError("Adaptive pool MPS: input sizes must be divisible by output sizes")


@contextmanager
def stand_in(kind, has_kernels=True):
    """Within the block, in any thread that starts there, the machine has one device of this kind."""
    mode, run, group = StandIn(kind, has_kernels), threading.Thread.run, torch._C._group_tensors_by_device_and_dtype

    def run_in_mode(thread):
        with mode:
            run(thread)

    def grouped(*arguments):
        """By these keys torch decides whether a device has `foreach` kernels."""
        groups = group(*arguments).items()
        return {(lists[0][0].device, dtype): (lists, indices) for (_, dtype), (lists, indices) in groups}

    replacements = {
        "threading.Thread.run": run_in_mode,
        "torch._C._group_tensors_by_device_and_dtype": grouped,
        "torch.cuda.is_available": lambda: kind == "cuda",
        "torch.backends.mps.is_available": lambda: kind == "mps",
        "torch.cuda.is_bf16_supported": lambda including_emulation=True: False,  # or a CPU would have to emulate it
        "torch.accelerator.current_accelerator": lambda check_available=False: None,
        "torch.cuda.mem_get_info": lambda device: (2**33, 2**33),
        "torch.cuda.reset_peak_memory_stats": lambda device: None,
        "torch.cuda.synchronize": lambda device=None: None,
        "torch.cuda.set_device": lambda device: None,
        "torch.cuda.device": lambda device: nullcontext(),
        "torch.Tensor.pin_memory": lambda tensor: torch.from_numpy(tensor.numpy()),
    }
    with ExitStack() as stack:
        for target, replacement in replacements.items():
            stack.enter_context(patch(target, replacement))
        stack.enter_context(patch.dict("synth.vision.cache._models", clear=True))
        devices._default_device.cache_clear()
        stack.callback(devices._default_device.cache_clear)
        yield stack.enter_context(mode)
