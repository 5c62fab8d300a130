"""DINOv2-small as an ONNX graph, written straight from its weights so that no torch is needed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper

from pocketcap.encoder.fused import FusedLayers
from pocketcap.encoder.fused_exact import ExactLayers
from pocketcap.encoder.spec import HEAD, LAYERS, PATCH, WIDTH, EncoderSpec
from pocketcap.encoder.version1 import to_version_1
from pocketcap.onnx_graphs.builder import MICROSOFT, GraphBuilder

Floats = NDArray[np.floating[Any]]

POSITIONS = "embeddings.position_embeddings"
MEAN = np.array([0.485, 0.456, 0.406])
STD = np.array([0.229, 0.224, 0.225])


def _bicubic(source: int, target: int) -> Floats:
    """The (target, source) matrix of torch's bicubic resize, with which DINOv2 fits its positions."""
    centres = (np.arange(target) + 0.5) * source / target - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    d = np.abs(taps - centres[:, None])
    weights = np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))
    matrix = np.zeros((target, source))
    np.add.at(matrix, (np.arange(target)[:, None], taps.clip(0, source - 1).astype(int)), weights)
    return matrix


def resize_positions(positions: Floats, side: int) -> Floats:
    """To (1, 1 + side², WIDTH). The first row is the class token's."""
    trained = round((positions.shape[1] - 1) ** 0.5)
    resize = _bicubic(trained, side)
    places = resize @ (resize @ positions[0, 1:].reshape(trained, -1)).reshape(side, trained, WIDTH)
    return np.concatenate([positions[:, :1], places.reshape(1, -1, WIDTH)], 1)


def _places(weights: Mapping[str, Floats], side: int) -> tuple[Floats, Floats]:
    """The class token (1, 1, WIDTH), and what its position adds to each patch (1, side², WIDTH)."""
    positions = weights[POSITIONS]
    return weights["embeddings.cls_token"] + positions[0, 0], resize_positions(positions, side)[:, 1:]


def _embedding(weights: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """The patch projection and its bias. The colour normalisation is linear, so it folds into them."""
    kernel = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
    bias = weights["embeddings.patch_embeddings.projection.bias"]
    matrix = (kernel / (255 * STD[:, None])).reshape(-1, WIDTH)
    return matrix, bias - (kernel * (MEAN / STD)[:, None]).sum((0, 1, 2))


def _patches(graph: GraphBuilder, side: int) -> str:
    x = graph.reshape("pixels", side, PATCH, side, PATCH * 3)
    return graph.reshape(graph.op("Transpose", x, perm=[0, 2, 1, 3]), 1, side * side, -1)


def _layer(graph: GraphBuilder, x: str, weights: Mapping[str, Floats], number: int) -> str:
    def pair(name: str) -> tuple[Floats, Floats]:
        part = f"encoder.layer.{number}.{name}"
        return weights[f"{part}.weight"], weights[f"{part}.bias"]

    def scaled(name: str, scale: str) -> tuple[Floats, Floats]:
        weight, bias = pair(name)
        gain = weights[f"encoder.layer.{number}.{scale}.lambda1"]
        return weight * gain[:, None], bias * gain

    normal = graph.norm(x, *pair("norm1"))
    qkv = [graph.linear(normal, *pair(f"attention.attention.{part}")) for part in ("query", "key", "value")]
    heads = len(pair("attention.attention.query")[1]) // HEAD
    mixed = graph.op("MultiHeadAttention", *qkv, num_heads=heads, domain=MICROSOFT)
    x = graph.op("Add", x, graph.linear(mixed, *scaled("attention.output.dense", "layer_scale1")))
    hidden = graph.op("Gelu", graph.linear(graph.norm(x, *pair("norm2")), *pair("mlp.fc1")))
    return graph.op("Add", x, graph.linear(hidden, *scaled("mlp.fc2", "layer_scale2")))


def pooling(side: int, grid: int) -> Floats:
    """The matrix that keeps the class token, and averages the patches under each cell by their areas."""
    shares = np.eye(side).repeat(grid, 0).reshape(grid, side, side).mean(1)
    matrix = np.pad(np.kron(shares, shares), (1, 0))
    matrix[0, 0] = 1
    return matrix


def _pool(graph: GraphBuilder, x: str, side: int, grid: int) -> str:
    if side % grid:
        return graph.op("MatMul", pooling(side, grid), x)
    whole = graph.op("Slice", x, np.array([0]), np.array([1]), np.array([1]))
    cells = graph.op("Slice", x, np.array([1]), np.array([1 + side * side]), np.array([1]))
    cells = graph.reshape(cells, grid, side // grid, grid, side // grid, WIDTH)
    cells = graph.reshape(graph.op("ReduceMean", cells, np.array([1, 3]), keepdims=0), 1, -1, WIDTH)
    return graph.op("Concat", whole, cells, axis=1)


def build_encoder(weights: Mapping[str, Floats], spec: EncoderSpec, *, int8: bool = True) -> onnx.ModelProto:
    """A graph from `pixels`, uint8 (size, size, 3), to `features` (1, 1 + grid², WIDTH)."""
    graph, side = GraphBuilder(), spec.size // PATCH
    (matrix, bias), (whole, places) = _embedding(weights), _places(weights, side)
    fused = int8 and spec.version > 1
    if fused:
        layers = (ExactLayers if spec.exact else FusedLayers)(graph, weights, 1 + side * side)
        x = layers.encode(_patches(graph, side), (matrix.T, bias), np.concatenate([whole, places], 1))
    else:
        projection = graph.constant(matrix)
        x = graph.op("MatMul", graph.op("Cast", _patches(graph, side), to=TensorProto.FLOAT), projection)
        x = graph.op("Concat", whole, graph.op("Add", x, places + bias), axis=1)
        for number in range(LAYERS):
            x = _layer(graph, x, weights, number)
        x = graph.norm(x, weights["layernorm.weight"], weights["layernorm.bias"])
    if spec.grid != side:
        _pool(graph, x, side, spec.grid)
    graph.nodes[-1].output[0] = "features"

    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [spec.size, spec.size, 3])
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [1, *spec.shape])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", [pixels], [features], graph.tensors),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(MICROSOFT, 1)],
        ir_version=10,
    )
    if int8 and not fused:
        to_version_1(model, projection, exact=spec.exact)
    return model
