"""The `exact` int8 encoder, in which a browser and Python nearly always compute the same bits.

Each layer rounds its input to 8 bits. A difference in a float's last digit now and then flips one
rounding, that flips more in the next layer, and the features end about 10% apart. Integer products and
single float operations are the same everywhere, but long sums and polynomials are not.

Floats that are small multiples of a power of two add up without rounding, in any order. So the inputs
of attention are rounded to such a step, and its exponentials come from a table of whole numbers.
"""

import numpy as np
from onnx import TensorProto

from pocketcap.encoder.fused import Affine, FusedLayers
from pocketcap.encoder.spec import HEAD
from pocketcap.onnx_graphs.builder import MICROSOFT

_ATTENTION_STEP, _GELU_STEP = 1 / 64, 1 / 128
_SCORE_STEP = 1 / 32  # the table has 256 of them, and its last entry is 0
_LEAST_GELU = -0.17
_LAST = np.array([-1])


def _rounder(step: float) -> float:
    """A float so large that its last digit is `step`. Adding it and taking it off rounds."""
    return 1.5 * 2**23 * step


def _after(norm: Affine, layer: Affine) -> Affine:
    """`layer` with the norm's centring, gain and bias folded in, which leaves it only a scaling to do."""
    weight = layer[0] * norm[0]
    return weight - weight.mean(1, keepdims=True), layer[1] + layer[0] @ norm[1]


class ExactLayers(FusedLayers):
    def _scaled(self, x: str) -> str:
        """By the root mean square. A token's mean is too small for that to differ much from its spread."""
        g = self.graph
        squares = g.op("Cast", g.op("Mul", x, x), to=TensorProto.DOUBLE)
        spread = g.op("Sqrt", g.op("ReduceMean", squares, _LAST))
        scale = g.op("Div", g.exactly(np.array(1.0)), spread)
        return g.op("Mul", x, g.op("Cast", scale, to=TensorProto.FLOAT))

    def norm(self, x: str, norm: Affine) -> str:
        g = self.graph
        mean = g.op("ReduceMean", g.op("Cast", x, to=TensorProto.DOUBLE), _LAST)
        centred = g.op("Sub", x, g.op("Cast", mean, to=TensorProto.FLOAT))
        return g.op("Add", g.op("Mul", self._scaled(centred), norm[0]), norm[1])

    def attention(self, x: str, norm: Affine, parts: list[Affine], merge: Affine) -> str:
        g, large, heads = self.graph, _rounder(_ATTENTION_STEP), len(parts[0][1]) // HEAD
        weights, biases = zip(*(_after(norm, layer) for layer in parts), strict=True)
        size = np.sqrt(np.square(weights[2]).sum(1).mean())  # of the values, which must suit the step
        # Softmax ignores the keys' bias. Its shares add up to 1, so the values' bias can wait.
        together = (
            np.concatenate([*weights[:2], weights[2] / size]),
            np.pad(biases[0], (0, 2 * heads * HEAD)) + large,
        )
        rounded = g.op("Sub", self.product(self._scaled(x), together), np.array(large))
        query, key, value = g.split(g.reshape(rounded, self.tokens, 3 * heads, HEAD), 3, axis=1)
        scores = g.op("FusedMatMul", query, key, transB=1, transBatchA=1, transBatchB=1, domain=MICROSOFT)
        behind = g.op("Sub", g.op("ReduceMax", scores, _LAST), scores)
        steps = g.op("QuantizeLinear", behind, np.array(_SCORE_STEP * HEAD**0.5))
        table = np.rint(1024 * np.exp(-_SCORE_STEP * np.arange(256)))
        shares = g.op("GatherElements", table, g.reshape(g.op("Cast", steps, to=TensorProto.INT32), -1))
        shares = g.reshape(shares, heads, self.tokens, self.tokens)
        mixed = g.op("FusedMatMul", shares, value, transBatchB=1, domain=MICROSOFT)
        mixed = g.op("Mul", mixed, g.op("Div", np.array(1.0), g.op("ReduceSum", shares, _LAST)))
        mixed = g.reshape(g.op("Transpose", mixed, perm=[1, 0, 2]), 1, self.tokens, heads * HEAD)
        return self.product(mixed, (merge[0] * size, merge[1] + merge[0] @ biases[2]))

    def feed_forward(self, x: str, norm: Affine, widen: Affine, narrow: Affine) -> str:
        """GELU's last digit does vary. But it sees few distinct values, and 8 bits nearly always hide it."""
        g, large = self.graph, _rounder(_GELU_STEP)
        widen = _after(norm, widen)
        hidden = self.product(self._scaled(x), (widen[0], widen[1] + large))
        span = g.op("Sub", g.op("ReduceMax", hidden, keepdims=0), np.array(large + _LEAST_GELU))
        scale = g.op("Div", span, np.array(255.0))
        zero = g.op("QuantizeLinear", np.array(-_LEAST_GELU), scale)
        hidden = g.op("FastGelu", hidden, np.full(len(widen[1]), -large), domain=MICROSOFT)
        return self.integer_product(g.op("QuantizeLinear", hidden, scale, zero), scale, zero, narrow)
