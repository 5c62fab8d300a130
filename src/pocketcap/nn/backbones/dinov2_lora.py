"""DINOv2-small in torch, with the low-rank changes that `encoder/adapters.py` stores."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from pocketcap.encoder.adapters import DOWN, KEPT, UP, narrowed
from pocketcap.encoder.graph import MEAN, POSITIONS, STD, Floats, pooling, resize_positions
from pocketcap.encoder.spec import HEAD, LAYERS, PATCH, WIDTH, EncoderSpec

_PATCHES = "embeddings.patch_embeddings.projection"
_EPSILON = 1e-6


class _LowRankLinear(torch.autograd.Function):
    """x (weight + up down)ᵀ + bias, without the gradient of the whole matrix, which is a third of a step."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, up: Tensor, down: Tensor, bias: Tensor) -> Tensor:
        merged = torch.addmm(weight, up, down)
        ctx.save_for_backward(x, merged, up, down)
        return torch.addmm(bias, x, merged.T)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor, None, Tensor, Tensor, Tensor]:
        (x, merged, up, down), gradient = ctx.saved_tensors, outer[0]
        return gradient @ merged, None, gradient.T @ (x @ down.T), (gradient @ up).T @ x, gradient.sum(0)


def no_changes(weights: Mapping[str, Floats], side: int, rank: int) -> dict[str, Tensor]:
    """Changes that leave the published model as it is."""
    changes = {POSITIONS: torch.zeros(1, 1 + side * side, WIDTH)}
    for name, weight in weights.items():
        if weight.ndim == 2 and not name.endswith("mask_token"):
            outputs, inputs = weight.shape
            changes[name + UP] = torch.zeros(outputs, rank)
            changes[name + DOWN] = torch.randn(rank, inputs) * inputs**-0.5
        elif not name.endswith(("lambda1", "mask_token", POSITIONS)):
            changes[name] = torch.zeros(weight.shape)
    return changes


class Adapted(nn.Module):
    """The published model with `changes`. A matrix gains a product of two thin ones, and a vector a sum."""

    def __init__(
        self,
        weights: Mapping[str, Floats],
        changes: Mapping[str, Tensor],
        spec: EncoderSpec,
        dtype: torch.dtype,
    ) -> None:
        """The matrix products are in `dtype`."""
        super().__init__()
        side = spec.size // PATCH
        fitted = narrowed(weights, changes) | {POSITIONS: resize_positions(weights[POSITIONS], side)}
        self._dtype, self._pooling = dtype, torch.tensor(pooling(side, spec.grid), dtype=torch.float32)
        self._published = {
            name: torch.tensor(each, dtype=dtype if each.ndim == 2 else torch.float32).contiguous()
            for name, each in fitted.items()
        }
        self._kept = {name: each for name, each in changes.items() if name.endswith(KEPT)}
        self.changes = {
            name: nn.Parameter(each.float().contiguous())
            for name, each in changes.items()
            if name not in self._kept
        }
        self._learned = nn.ParameterList(self.changes.values())
        # It is given each linear layer's name, inputs and outputs.
        self.watch: Callable[[str, Tensor, Tensor], None] | None = None

    def stored(self) -> dict[str, Tensor]:
        """All that an adapter holds."""
        return {name: change.detach() for name, change in self.changes.items()} | self._kept

    def matrix(self, name: str) -> Tensor:
        """A linear layer's weight, with its change."""
        weight = f"{name}.weight"
        return (self._published[weight] + self.changes[weight + UP] @ self.changes[weight + DOWN]).detach()

    def _weight(self, name: str) -> Tensor:
        return self._published[name] + self.changes.get(name, 0)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight = f"{name}.weight"
        parts = self.changes[weight + UP], self.changes[weight + DOWN], self._weight(f"{name}.bias")
        rows = _LowRankLinear.apply(
            x.flatten(0, 1), self._published[weight], *(part.to(self._dtype) for part in parts)
        )
        if self.watch:
            self.watch(name, x.flatten(0, 1), rows)
        return torch.unflatten(rows, 0, x.shape[:2])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return functional.layer_norm(x, [WIDTH], gain, bias, _EPSILON)

    def _embed(self, pixels: Tensor) -> Tensor:
        x = (pixels.permute(0, 2, 3, 1) / 255 - pixels.new_tensor(MEAN)) / pixels.new_tensor(STD)
        x = x.unflatten(2, (-1, PATCH)).unflatten(1, (-1, PATCH)).permute(0, 1, 3, 5, 2, 4)
        kernel, bias = self._weight(f"{_PATCHES}.weight"), self._weight(f"{_PATCHES}.bias")
        x = functional.linear(x.flatten(3).flatten(1, 2), kernel.flatten(1), bias)
        whole = self._weight("embeddings.cls_token").expand(len(x), -1, -1)
        return torch.cat([whole, x], 1) + self._weight(POSITIONS)

    def _layer(self, x: Tensor, name: str) -> Tensor:
        normal = self._norm(x, f"{name}.norm1").to(self._dtype)
        parts = [self._linear(normal, f"{name}.attention.attention.{n}") for n in ("query", "key", "value")]
        query, key, value = (part.unflatten(2, (-1, HEAD)).transpose(1, 2) for part in parts)
        # Spelled out, because the fused operator's backward pass is slow on a CPU.
        mixed = torch.softmax(query * query.shape[3] ** -0.5 @ key.mT, -1) @ value
        mixed = self._linear(mixed.transpose(1, 2).flatten(2), f"{name}.attention.output.dense")
        x = torch.addcmul(x, mixed, self._published[f"{name}.layer_scale1.lambda1"])
        hidden = self._linear(self._norm(x, f"{name}.norm2").to(self._dtype), f"{name}.mlp.fc1")
        hidden = self._linear(functional.gelu(hidden), f"{name}.mlp.fc2")
        return torch.addcmul(x, hidden, self._published[f"{name}.layer_scale2.lambda1"])

    def forward(self, pixels: Tensor) -> Tensor:
        """From (photos, 3, size, size), 0 to 255, to the class token and the cells."""
        x = self._embed(pixels)
        for number in range(LAYERS):
            x = self._layer(x, f"encoder.layer.{number}")
        return self._pooling @ self._norm(x, "layernorm")
