"""Adapters: small trained changes to the encoder's weights. They are merged in, so they cost no time.

An adapter may also prune: it then lists the attention heads' and feed-forward channels' rows that stay.

Stored models name an adapter by its checksum, so one that was released is never removed.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from pocketcap.encoder.graph import POSITIONS, Floats, resize_positions
from pocketcap.encoder.spec import ADAPTER_DIGITS, PATCH, WIDTH, EncoderSpec
from pocketcap.errors import BundleError

ADAPTERS = Path(__file__).parents[1] / "models" / "adapters"
UP, DOWN = ":up", ":down"  # after a matrix's name: the two factors of its change
KEPT = ":kept"  # after the name of a block's last layer: the inputs that it keeps
_FEEDERS = {
    "attention.output.dense": [f"attention.attention.{part}" for part in ("query", "key", "value")],
    "mlp.fc2": ["mlp.fc1"],
}


def adapter_name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:ADAPTER_DIGITS]


def adapter_file(name: str) -> Path:
    return ADAPTERS / f"{name}.safetensors"


def adapt(weights: Mapping[str, Floats], spec: EncoderSpec) -> Mapping[str, Floats]:
    return merge(weights, read_changes(spec), spec.size // PATCH) if spec.adapter else weights


def pruned_away(spec: EncoderSpec) -> tuple[int, int]:
    """How many channels of attention, and of the feed-forward blocks, the encoder does without."""
    changes = read_changes(spec) if spec.adapter else {}
    attended, widened = (
        sum(width - len(kept) for name, kept in changes.items() if name.endswith(end + KEPT))
        for end, width in zip(_FEEDERS, (WIDTH, 4 * WIDTH), strict=True)
    )
    return attended, widened


def read_changes(spec: EncoderSpec) -> dict[str, NDArray[Any]]:
    path = adapter_file(spec.adapter)
    if not path.is_file():
        raise BundleError(f"this pocketcap has no encoder adapter named {spec.adapter}. Upgrade pocketcap.")
    if adapter_name(data := path.read_bytes()) != spec.adapter:
        raise BundleError(f"{path}: damaged: its checksum is not its name. Install pocketcap again.")
    return load(data)


def feeders(name: str) -> list[str]:
    """The layers whose outputs become the inputs of `name`, if that is a block's last layer."""
    ends = (end for end in _FEEDERS if name.endswith(end))
    return [name.removesuffix(end) + feeder for end in ends for feeder in _FEEDERS[end]]


def narrowed(weights: Mapping[str, Floats], changes: Mapping[str, Any]) -> dict[str, Floats]:
    """The published weights, without the heads and channels that `changes` prunes."""
    left = dict(weights)
    for key in filter(lambda key: key.endswith(KEPT), changes):
        name, kept = key.removesuffix(KEPT), np.array(changes[key].tolist())
        left[f"{name}.weight"] = left[f"{name}.weight"][:, kept]
        for part in (f"{feeder}.{kind}" for feeder in feeders(name) for kind in ("weight", "bias")):
            left[part] = left[part][kept]
    return left


def merge(weights: Mapping[str, Floats], changes: Mapping[str, Floats], side: int) -> dict[str, Floats]:
    # Doubles hold these sums of float16 products all but exactly, so every machine builds the same graph.
    wide = {name: change.astype(float) for name, change in changes.items()}
    merged: dict[str, Floats] = {}
    for name, weight in narrowed(weights, changes).items():
        if name == POSITIONS:
            merged[name] = resize_positions(weight, side) + resize_positions(wide[name], side)
        else:
            change = wide[name + UP] @ wide[name + DOWN] if name + UP in wide else wide.get(name, 0)
            merged[name] = (weight + change).astype(weight.dtype)
    return merged
