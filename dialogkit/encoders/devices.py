"""Where a network runs, and in what arithmetic."""

import ctypes
import os
import platform

import torch

from dialogkit.errors import DialogkitError

# The CPU back end keeps a kernel and its buffers for each of the last 1,024 shapes. Hardly two batches have
# one shape, so that costs gigabytes and saves nothing.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def pick_device(name: str | None = None) -> torch.device:
    """The named device, else CUDA or Apple's MPS where there is one, else the CPU."""
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if name in (None, "auto"):
        return accelerator or torch.device("cpu")
    offered = ["cpu"]
    if accelerator:
        offered += [
            accelerator.type,
            *(f"{accelerator.type}:{n}" for n in range(torch.accelerator.device_count())),
        ]
    if name not in offered:
        raise DialogkitError(
            f"This machine has no device {name!r}. Give --device one of: {', '.join(offered)}"
        )
    return torch.device(name)


def wants_float32() -> bool:
    return bool(os.environ.get("DIALOGKIT_FLOAT32"))


def uses_bfloat16(device: torch.device) -> bool:
    """Only where the hardware has it: emulated, it is slower than float32."""
    if wants_float32():
        return False
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"  # which ATEN_CPU_CAPABILITY can deny
    return device.type == "cpu" and avx512 and torch.cpu._is_avx512_bf16_supported()


def uses_onednn() -> bool:
    """For float32 products on x86. On AMD's AVX-512, it is twice as fast as MKL, torch's default."""
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return bool(x86 and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)


def fast_arithmetic(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(device))


def exact_arithmetic(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, enabled=False)


def working_dtype(device: torch.device) -> torch.dtype:
    """What matrix products give at this moment."""
    return torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else torch.float32


def masked(values: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
    """`values`, with the `hidden` ones so low that no maximum or softmax sees them."""
    # float16 ends at -65,504, and half of a type's range leaves room to add a score. Infinity would turn a
    # row that is all hidden into NaN.
    return values.masked_fill(hidden, max(-1e9, torch.finfo(values.dtype).min / 2))


def reuse_freed_memory() -> None:
    """Else glibc hands a layer's buffers back to the system, and fetching them again takes a quarter longer.

    It keeps blocks up to the largest that it has yet freed, to 32 MB: see M_MMAP_THRESHOLD in mallopt(3).
    """
    torch.empty(30 << 20, dtype=torch.uint8)


def release_freed_memory() -> None:
    """glibc keeps what training and encoding have freed, some 600 MB, until it is asked for it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
