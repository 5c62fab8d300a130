"""Remove the attention heads and feed-forward channels that the features need least.

This is Hassibi and Stork's Optimal Brain Surgeon (1993), on the inputs of each block's last matrix: what
goes is predicted from what stays, and the error that is left is weighed by its effect on the features.
"""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor, linalg
from torch.nn import functional

from pocketcap.encoder.adapters import DOWN, KEPT, UP, feeders
from pocketcap.encoder.spec import HEAD, WIDTH
from pocketcap.nn.backbones.dinov2_lora import Adapted
from pocketcap.training.distilling.lessons import Lessons

_PHOTOS, _BATCH = 640, 16
_REPAIR_RANK = 32
_DAMPING = 1e-3


class Block(NamedTuple):
    """A block's last matrix, with the mean and covariance of its inputs, and what its outputs weigh."""

    weight: Tensor
    mean: Tensor
    covariance: Tensor
    root: Tensor  # an error e in the outputs costs the square of `root @ e`


class Cut(NamedTuple):
    cost: float  # beyond that of the cuts before it
    kept: Tensor


def pruned(student: Adapted, lessons: Lessons, share: float) -> dict[str, Tensor]:
    """The changes of a student that lacks `share` of this one's layers' weights."""
    blocks = _measure(student, lessons)
    cuts = {name: _cuts(block) for name, block in blocks.items()}
    matrices = {name: 1 + len(feeders(name)) for name in blocks}
    wanted = share * sum(matrices[name] * len(block.mean) for name, block in blocks.items())
    kept: dict[str, Tensor] = {}
    while wanted > 0 and any(cuts.values()):
        name = min(filter(cuts.__getitem__, cuts), key=lambda name: cuts[name][0].cost / matrices[name])
        kept[name] = cuts[name].pop(0).kept
        wanted -= HEAD * matrices[name]
    changes = student.stored()
    for name, inputs in kept.items():
        changes |= _repaired(changes, name, blocks[name], inputs)
    return changes


def _measure(student: Adapted, lessons: Lessons) -> dict[str, Block]:
    sums: dict[tuple[str, str], Tensor] = defaultdict(lambda: torch.zeros(()))

    def add(name: str, kind: str, rows: Tensor) -> None:
        sums[name, kind] = sums[name, kind] + rows.float().T @ rows.float()

    def watch(name: str, inputs: Tensor, outputs: Tensor) -> None:
        if feeders(name):
            add(name, "inputs", functional.pad(inputs.detach(), (0, 1), value=1))
            outputs.register_hook(lambda gradient: add(name, "outputs", gradient))

    student.watch = watch
    for items in torch.randperm(len(lessons))[:_PHOTOS].split(_BATCH):
        features = student(lessons.batch(items.tolist()).pictures)
        # The loss's own gradient would weigh the last layers too lightly. Random directions are fair.
        (features * lessons.scale * torch.randn_like(features)).sum().backward()
    student.watch = None

    def block(name: str) -> Block:
        moments = sums[name, "inputs"] / sums[name, "inputs"][-1, -1]
        mean = moments[-1, :-1]
        root = linalg.cholesky(_damped(sums[name, "outputs"])).T
        return Block(student.matrix(name), mean, _damped(moments[:-1, :-1] - mean.outer(mean)), root)

    return {name: block(name) for name, kind in list(sums) if kind == "inputs"}


def _damped(matrix: Tensor) -> Tensor:
    return matrix + _DAMPING * matrix.diagonal().mean() * torch.eye(len(matrix))


def _cuts(block: Block) -> list[Cut]:
    """Each takes out a head, or as many channels, until one such is left."""
    weight, inverse = block.root @ block.weight, linalg.inv(block.covariance.double()).float()
    kept, cuts, is_attention = torch.arange(len(inverse)), [], len(inverse) == WIDTH

    def cost(gone: Tensor) -> float:
        return float((linalg.solve(inverse[gone][:, gone], weight[:, gone].T) * weight[:, gone].T).sum())

    while len(kept) > HEAD:
        if is_attention:
            gone = min(torch.arange(len(kept)).view(-1, HEAD), key=cost)
        else:
            gone = (weight.square().sum(0) / inverse.diagonal()).argsort()[:HEAD]
        stays = ~torch.isin(torch.arange(len(kept)), gone)
        cuts.append(Cut(cost(gone), kept := kept[stays]))
        shift = linalg.solve(inverse[gone][:, gone], inverse[gone][:, stays])
        weight = weight[:, stays] - weight[:, gone] @ shift
        inverse = inverse[stays][:, stays] - inverse[stays][:, gone] @ shift
    return cuts


def _repaired(changes: dict[str, Tensor], name: str, block: Block, kept: Tensor) -> dict[str, Tensor]:
    """The block's changes, narrowed to `kept`, with the most useful low-rank part of the prediction."""
    weight, mean, covariance, root = block
    among = covariance[kept][:, kept]
    repair = linalg.solve(among, covariance[kept] @ weight.T).T - weight[:, kept]
    directions = linalg.svd(root @ repair @ linalg.cholesky(among), full_matrices=False).U[:, :_REPAIR_RANK]
    up, down = linalg.solve(root, directions), directions.T @ root @ repair
    lengths = down.norm(dim=1)  # As in the other factors, a row of `down` is about 1 long.
    up, down, matrix = up * lengths, down / lengths[:, None], f"{name}.weight"
    lost = weight @ mean - (weight[:, kept] + up @ down) @ mean[kept]
    rows = [f"{feeder}.{part}" for feeder in feeders(name) for part in (f"weight{UP}", "bias")]
    return {key: changes[key][kept] for key in rows} | {
        name + KEPT: kept,
        f"{name}.bias": changes[f"{name}.bias"] + lost,
        matrix + UP: torch.cat([changes[matrix + UP], up], 1),
        matrix + DOWN: torch.cat([changes[matrix + DOWN][:, kept], down]),
    }
