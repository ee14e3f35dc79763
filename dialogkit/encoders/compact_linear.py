"""A frozen linear layer whose weights stay in bfloat16 on any processor, which halves a model's memory."""

import ctypes
import mmap
import sys
from functools import partial

import torch
from torch import Tensor, nn

from dialogkit.encoders.devices import uses_bfloat16, uses_onednn
from dialogkit.encoders.linear import FloatLinear, Linear, product

_BLOCK_ROWS = 2560


class CompactLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, *, shared: bool) -> None:
        """`weight` is used up, unless it is `shared`."""
        super().__init__()
        weight = weight.detach()
        self._dtype = torch.bfloat16 if uses_bfloat16(weight.device) else torch.float32
        self._bias = None if bias is None else bias.detach().float()
        self._product: Linear = partial(_in_blocks, weight)
        if weight.is_cpu and self._dtype == torch.bfloat16 and uses_onednn() and not shared:
            self._product = FloatLinear(weight, None)
            drop_pages(weight)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self._product(inputs.to(self._dtype)).float()
        return outputs if self._bias is None else outputs + self._bias


def _in_blocks(weight: Tensor, inputs: Tensor) -> Tensor:
    """The vocabulary's matrix would take 190 MB in float32."""
    blocks = [weight] if weight.dtype == inputs.dtype else weight.split(_BLOCK_ROWS)
    return torch.cat([product(inputs, block.to(inputs.dtype)) for block in blocks], -1)


def drop_pages(copied: Tensor) -> None:
    """A model's file stays mapped until its last weight is copied, which would double the peak memory."""
    if sys.platform == "linux":
        start = copied.data_ptr() + -copied.data_ptr() % mmap.PAGESIZE
        pages = max(0, copied.data_ptr() + copied.nbytes - start) // mmap.PAGESIZE
        length = ctypes.c_size_t(pages * mmap.PAGESIZE)
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), length, mmap.MADV_DONTNEED)
