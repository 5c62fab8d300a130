"""Version 2 of the int8 encoder: the same function as the float graph, in fewer and larger operators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pocketcap.encoder.spec import HEAD, LAYERS
from pocketcap.onnx_graphs.builder import MICROSOFT, GraphBuilder
from pocketcap.onnx_graphs.quantise import round_columns

Floats = NDArray[np.floating[Any]]
Affine = tuple[Floats, Floats]  # a weight (outputs, inputs) or a norm's gain, and a bias

_GREY = 114  # pixels are measured from here, so that a weight's rounding does not shift every patch alike


class FusedLayers:
    """The layers, built from the quickest operators. Their last digits depend on the processor."""

    def __init__(self, graph: GraphBuilder, weights: Mapping[str, Floats], tokens: int) -> None:
        self.graph, self.tokens, self._weights = graph, tokens, weights

    def encode(self, patches: str, embedding: Affine, places: Floats) -> str:
        """From bytes (1, patches, pixels) to features. `places` has the class token in its first row."""
        g, (weight, bias) = self.graph, embedding
        seen = weight, bias + _GREY * weight.sum(1)
        x = self.integer_product(patches, np.array(1.0), g.exactly(np.array(_GREY, np.uint8)), seen)
        x = g.op("Add", g.op("Pad", x, np.array([0, 1, 0, 0, 0, 0])), places)
        for number in range(LAYERS):
            x = self._layer(x, f"encoder.layer.{number}")
        return self.norm(x, self._pair("layernorm"))

    def _layer(self, x: str, name: str) -> str:
        parts = [self._pair(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        merge = self._added(f"{name}.attention.output.dense", f"{name}.layer_scale1")
        x = self.graph.op("Add", x, self.attention(x, self._pair(f"{name}.norm1"), parts, merge))
        widen, narrow = self._pair(f"{name}.mlp.fc1"), self._added(f"{name}.mlp.fc2", f"{name}.layer_scale2")
        return self.graph.op("Add", x, self.feed_forward(x, self._pair(f"{name}.norm2"), widen, narrow))

    def _pair(self, name: str) -> Affine:
        return self._weights[f"{name}.weight"].astype(float), self._weights[f"{name}.bias"].astype(float)

    def _added(self, name: str, scale: str) -> Affine:
        (weight, bias), gain = self._pair(name), self._weights[f"{scale}.lambda1"]
        return weight * gain[:, None], bias * gain

    def product(self, x: str, layer: Affine) -> str:
        integers, scales = round_columns(layer[0].T)
        inputs = x, self.graph.exactly(integers), scales, "", layer[1]
        return self.graph.op("DynamicQuantizeMatMul", *inputs, domain=MICROSOFT)

    def integer_product(self, x: str, scale: str | Floats, zero: str, layer: Affine) -> str:
        integers, scales = round_columns(layer[0].T)
        inputs = x, self.graph.exactly(integers), scale, scales, zero, "", layer[1]
        return self.graph.op("MatMulIntegerToFloat", *inputs, domain=MICROSOFT)

    def norm(self, x: str, norm: Affine) -> str:
        return self.graph.norm(x, *norm)

    def attention(self, x: str, norm: Affine, parts: list[Affine], merge: Affine) -> str:
        x = self.norm(x, norm)
        inputs, heads = [self.product(x, layer) for layer in parts], len(parts[0][1]) // HEAD
        mixed = self.graph.op("MultiHeadAttention", *inputs, num_heads=heads, domain=MICROSOFT)
        return self.product(mixed, merge)

    def feed_forward(self, x: str, norm: Affine, widen: Affine, narrow: Affine) -> str:
        hidden = self.product(self.norm(x, norm), widen)
        return self.product(self.graph.op("FastGelu", hidden, domain=MICROSOFT), narrow)
