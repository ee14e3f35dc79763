"""Linear layers whose weights never change, and so can be laid out once for the processor."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from dialogkit.encoders.devices import uses_onednn, wants_float32

Linear = Callable[[Tensor], Tensor]  # [tokens, inputs] to [tokens, outputs]

SAMPLE_LINES = (  # to fit int8 weights to
    "Hi.",
    "Okay",
    "No, thanks!",
    "oh wow that's so funny",
    "Where did you put the keys?",
    "How do I reset my password?",
    "I'm sorry, but we can't come on Friday.",
    "The train to Paris leaves at 9:45, and tickets cost $30 each.",
    "She said (quietly) that her brother had never loved anyone else...",
    "Water boils when its vapour pressure equals that of the air around it.",
)
_USUAL_TOKENS = 256
_OUTLIERS = 7
_LEAST_SPREAD = 0.2  # of the mean: an input that the sample leaves quiet may be loud in other text
_TINY = 1e-12


class FloatLinear:
    """Its products and its result have the type of its weights."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight, self._bias = weight, bias
        if weight.is_cpu and uses_onednn():  # else oneDNN lays the matrix out anew for each product
            self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS)

    def __call__(self, inputs: Tensor) -> Tensor:
        return product(inputs.to(self._weight.dtype), self._weight, self._bias)


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not (weight.is_mkldnn or (weight.is_cpu and uses_onednn())):
        return functional.linear(inputs, weight, bias)
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
    return outputs


class Int8Linear:
    """Products of bytes, with a scale for each token and for each output. No token affects another.

    The first call must be on a fixed sample of text, to which the weights are then fitted. A few inputs are
    far larger than the rest and would take up the whole range of a byte, so they stay in float32 (Dettmers et
    al., 2022). The others are centred, and share their range evenly with the weights (Xiao et al., 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._unfitted: tuple[Tensor, Tensor | None] | None = weight, bias

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._unfitted:
            self._fit(inputs, *self._unfitted)
            self._unfitted = None
        smooth = torch.addcmul(self._shift, inputs, self._gain)
        low = smooth.amin(1, keepdim=True)
        step = (smooth.amax(1, keepdim=True) - low).div_(255).clamp_(min=_TINY)
        smooth.sub_(low - step / 2).mul_(step.reciprocal())  # the half makes the cast round
        levels = torch.from_numpy(smooth.numpy().astype(np.uint8))  # torch's own cast is four times as slow
        exact = torch.cat([inputs.index_select(1, self._outliers), low], 1)
        # By oneDNN: MKL's last bit depends on the number of tokens, and rounding to bytes would magnify that.
        return self._exact_product(exact).addcmul_(self._product(levels), step)

    def _fit(self, sample: Tensor, weight: Tensor, bias: Tensor | None) -> None:
        weight = weight.to(torch.float32, copy=True)
        mean = sample.mean(0)
        bias = weight @ mean if bias is None else bias + weight @ mean
        centred = sample - mean
        spread = _column_sizes(centred)
        self._gain = (_column_sizes(weight) / (spread + _LEAST_SPREAD * spread.mean())).sqrt()
        peaks = centred.abs_().amax(0) * self._gain
        self._outliers = peaks.topk(min(_OUTLIERS, len(peaks))).indices
        outlier_weight = weight[:, self._outliers]
        bias -= outlier_weight @ mean[self._outliers]

        weight.div_(self._gain).index_fill_(1, self._outliers, 0)
        self._shift = -mean * self._gain.index_fill_(0, self._outliers, 0)
        # Without VNNI, x86 adds two neighbouring products in 16 bits, which holds 255 × 128 at most.
        pair_sums = weight[:, :-1:2] + weight[:, 1::2]
        scales = torch.maximum(_row_peaks(weight), _row_peaks(pair_sums)) / 127
        levels = weight.div_(scales[:, None]).round_()
        self._exact_product = FloatLinear(torch.column_stack([outlier_weight, levels.sum(1) * scales]), bias)
        self._product = _byte_product(levels.to(torch.int8), scales)


def _column_sizes(matrix: Tensor) -> Tensor:
    squares = sum(rows.square().sum(0) for rows in matrix.split(_USUAL_TOKENS))  # each stays in the cache
    return torch.sqrt(squares / len(matrix) + torch.tensor(_TINY))


def _row_peaks(matrix: Tensor) -> Tensor:
    return torch.maximum(matrix.amax(1), -matrix.amin(1)).clamp(min=_TINY)


def _byte_product(levels: Tensor, scales: Tensor) -> Linear:
    packed = torch.ops.onednn.qlinear_prepack(levels, [_USUAL_TOKENS, levels.shape[1]])
    zero_points = torch.zeros(len(levels), dtype=torch.long)
    multiply = torch.ops.onednn.qlinear_pointwise.default
    return lambda inputs: multiply(
        inputs, 1.0, 0, packed, scales, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
    )


def uses_int8(device: torch.device) -> bool:
    return device.type == "cpu" and not wants_float32() and uses_onednn() and _byte_products_are_exact()


@cache
def _byte_products_are_exact() -> bool:
    """torch does not promise to keep these operators, so they are tried on the largest sums that we allow."""
    levels = torch.tensor([[127, 1], [-64, -64], [127, -127], [0, -127]], dtype=torch.int8).repeat(16, 32)
    inputs = torch.full((16, 64), 255, dtype=torch.uint8)
    try:
        return _byte_product(levels, torch.ones(64))(inputs).equal(inputs.float() @ levels.float().T)
    except AttributeError, RuntimeError:
        return False
