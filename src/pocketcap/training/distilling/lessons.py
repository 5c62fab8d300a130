"""What a student is shown, and how its answers are marked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from pocketcap.datasets.dataset import Example
from pocketcap.encoder import EncoderSpec
from pocketcap.nn import Decoder
from pocketcap.nn.device import precision
from pocketcap.photos import Pixels, load_pixels
from pocketcap.training.corpus import Corpus, Regions, spread
from pocketcap.training.features.rough_copies import copy_key, rough_copy
from pocketcap.training.fit.objectives import sample

_WHOLE = 0.3  # the class token's share of the features' loss
_MAX_WORDS = 16


class Batch(NamedTuple):
    pictures: Tensor  # at the student's size
    wanted: Tensor  # the teacher's features, on the student's grid
    seen: Regions  # the teacher's features as they are


class Lessons:
    """Photos and their rough copies, each with what the teacher saw in it."""

    def __init__(self, corpus: Corpus, teacher: EncoderSpec, student: EncoderSpec) -> None:
        self._teacher, self._student, self._source = teacher, student, corpus.source
        self._items: list[tuple[bytes, Example, Callable[[bytes, int], Pixels]]]
        self._items = [(key, example, load_pixels) for key, example in corpus.keyed]
        self._items += [(copy_key(key), one, rough_copy) for key, one in corpus.keyed if key in corpus.copied]
        some = corpus.regions(spread(len(corpus), 1000)).features
        cells = student.grid**2
        shares = torch.tensor([_WHOLE] + [(1 - _WHOLE) / cells] * cells) / some.shape[2]
        # What a difference in each feature weighs.
        self.scale = shares.sqrt()[:, None] / (some - some.mean(0)).std((0, 1))

    def __len__(self) -> int:
        return len(self._items)

    def batch(self, items: Sequence[int]) -> Batch:
        """The pictures are not cropped or mirrored: the teacher's answers would then fit them less well."""
        chosen, size = [self._items[item] for item in items], self._student.size
        pictures = torch.stack([torch.tensor(load(one.photo.read(), size)) for _, one, load in chosen])
        seen = self._source.regions([(key, example) for key, example, _ in chosen])
        cells = seen.features[:, 1:].mT.unflatten(2, (self._teacher.grid, -1))
        cells = functional.interpolate(cells, self._student.grid, mode="bilinear")
        wanted = torch.cat([seen.features[:, :1], cells.flatten(2).mT], 1)
        return Batch(pictures.permute(0, 3, 1, 2).float(), wanted, seen)

    def missed(self, features: Tensor, batch: Batch) -> Tensor:
        """The share of the teacher's variance that `features` miss."""
        missed: Tensor = ((features - batch.wanted) * self.scale).square().sum() / len(features)
        return missed


def misheard(listener: Decoder, features: Tensor, batch: Batch) -> Tensor:
    """How far the listener's chances for each word move, in nats, when it gets `features` for the teacher's.

    Most of a feature's variance is texture and position, which no caption mentions. This weighs the rest.
    """
    cells = features.shape[:2]
    with precision(features.device, True):
        with torch.no_grad():
            tokens = sample(listener, batch.seen, 1, _MAX_WORDS)
            wanted = listener(*batch.seen, tokens)
        heard = listener(features, torch.ones(cells, dtype=torch.bool), torch.zeros(*cells, 4), tokens)
    return functional.kl_div(
        heard.float().log_softmax(1), wanted.float().log_softmax(1), reduction="batchmean", log_target=True
    )
