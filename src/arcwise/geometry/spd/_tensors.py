"""Gradients of the matrix logarithm and exponential.

torch's gradient of ``eigh`` divides by the gaps between eigenvalues, so it is NaN at the identity. A function
of the matrix needs only the function's slope between each two eigenvalues (Daleckii and Krein).
"""

from collections.abc import Callable
from typing import Any

import torch

from arcwise.compute.arrays import ratio

OfEigenvalues = Callable[[torch.Tensor], torch.Tensor]


def matrix_exp(matrices: torch.Tensor, values: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    return _Spectral.apply(matrices, values, rows, torch.exp, _slopes_of_exp)


def matrix_log(
    matrices: torch.Tensor, values: torch.Tensor, rows: torch.Tensor, floor: float
) -> torch.Tensor:
    def function(values: torch.Tensor) -> torch.Tensor:
        return values.clamp(min=floor).log()

    def slopes(values: torch.Tensor) -> torch.Tensor:
        # The floor flattens part of the way between two eigenvalues.
        gaps, kept = _gaps(values), _gaps(values.clamp(min=floor))
        share = torch.where(gaps == 0, values[..., None] >= floor, kept / torch.where(gaps == 0, 1, gaps))
        return share / _slopes_of_exp(function(values))

    return _Spectral.apply(matrices, values, rows, function, slopes)


def _gaps(values: torch.Tensor) -> torch.Tensor:
    return values[..., :, None] - values[..., None, :]


def _slopes_of_exp(values: torch.Tensor) -> torch.Tensor:
    larger = torch.maximum(values[..., :, None], values[..., None, :])
    return larger.exp() * ratio(lambda gap: -torch.expm1(-gap), _gaps(values) ** 2)


class _Spectral(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        matrices: torch.Tensor,
        values: torch.Tensor,
        rows: torch.Tensor,
        function: OfEigenvalues,
        slopes: OfEigenvalues,
    ) -> torch.Tensor:
        context.save_for_backward(matrices, values, rows)
        context.slopes = slopes
        return (rows.mT * function(values)[..., None, :]) @ rows

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        matrices, values, rows = context.saved_tensors
        if torch.is_grad_enabled():  # A second derivative must see how the eigenvectors move.
            values, columns = torch.linalg.eigh(matrices)
            rows = columns.mT
        return rows.mT @ (context.slopes(values) * (rows @ gradient @ rows.mT)) @ rows, None, None, None, None
