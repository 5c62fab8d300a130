"""The one beam search. It sees a model only through `Step`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pocketcap.vocabulary import END, UNKNOWN, Vocabulary

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
State = Sequence[NDArray[Any]]
# From the last words (rows,) and the state, to log-probabilities (rows, vocabulary), attention
# (rows, regions) and the next state. Each photo has the same number of neighbouring rows.
Step = Callable[[Indices, State], tuple[Floats, Floats, State]]

MAX_BEAM = 64
MAX_WORDS = 200

_NEVER = np.float32(-np.inf)
_total = attrgetter("total")


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 3
    length_penalty: float = 0.7  # captions are ranked by log-probability / length ** length_penalty
    max_words: int = 40
    no_repeat: int = 0  # no phrase of this many words may come twice; 0 allows any

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= MAX_BEAM:
            raise ValueError(f"beam must be from 1 to {MAX_BEAM}, not {self.beam}")
        if not 1 <= self.max_words <= MAX_WORDS:
            raise ValueError(f"max_words must be from 1 to {MAX_WORDS}, not {self.max_words}")
        if not 0 <= self.length_penalty <= 3:
            raise ValueError(f"length_penalty must be from 0 to 3, not {self.length_penalty}")
        if not 0 <= self.no_repeat <= MAX_WORDS:
            raise ValueError(f"no_repeat must be from 0 to {MAX_WORDS}, not {self.no_repeat}")


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without END
    log_probs: tuple[float, ...]  # one for each word, and then END's
    attention: Floats  # (words, regions)


class Rescoring(NamedTuple):
    """Rank finished captions by their total log-probability, less a penalty."""

    penalties: Callable[[list[tuple[int, ...]]], Sequence[float]]  # for one photo's captions
    floor: float  # an open beam stops below this total


class _Beam(NamedTuple):
    """A caption so far, by its last word. With END for a word, it is a blank or a finished one."""

    total: np.float32
    word: int
    row: int  # of the step that gave the word
    log_prob: float
    attention: Floats  # of every row of that step
    before: "_Beam | None"
    said: tuple[int, ...] = ()


class _Search:
    """One photo's beams. So few numbers are quicker in Python than in arrays."""

    def __init__(self, vocabulary: Vocabulary, options: SearchOptions, rescoring: Rescoring | None) -> None:
        self.beams = [_Beam(np.float32(0), END, 0, 0.0, np.empty(0, np.float32), None)]
        self.done = False
        self._endings, self._options, self._rescoring = vocabulary.is_ending, options, rescoring
        # `chosen` is an ending that the model ranked among its beams. The other is a last resort, for a
        # model that would ramble on to the limit.
        self._chosen = self._possible = _NEVER, self.beams[0]
        self._finished: list[_Beam] = []  # for rescoring

    def advance(self, length: int, log_probs: Floats, attention: Floats) -> None:
        options, before = self._options, self.beams
        scores = log_probs + np.array([beam.total for beam in before])[:, None]

        def extended(row: int, word: int) -> _Beam:
            log_prob, said = log_probs.item(row, word), (*before[row].said, word)
            return _Beam(scores[row, word], word, row, log_prob, attention, before[row], said)

        ended = [extended(row, END) for row, beam in enumerate(before) if self._endings[beam.word]]
        scores[:, : UNKNOWN + 1] = _NEVER
        for row, beam in enumerate(before if options.no_repeat else ()):
            for word in _would_repeat(beam.said, options.no_repeat):
                scores[row, word] = _NEVER
        if length == options.max_words - 1:
            scores[:, ~self._endings] = _NEVER
        self.beams = []
        for _ in range(options.beam):  # for so few, repeated `argmax` beats partitioning
            place = divmod(int(scores.argmax()), scores.shape[1])
            self.beams.append(extended(*place))
            scores[place] = _NEVER

        rivals = sorted([*ended, *self.beams], key=_total, reverse=True)
        for ending in ended:
            score = ending.total / (length + 1) ** options.length_penalty
            if score > self._chosen[0] and ending.total >= rivals[options.beam - 1].total:
                self._chosen = score, ending
            if score > self._possible[0]:
                self._possible = score, ending
        if self._rescoring:
            last = length == options.max_words
            self._finish([each for each in rivals if each.word == END or not last], self._rescoring.floor)
        else:  # done when the best open beam would lose even if it could end at no cost
            self.done = self.beams[0].total / (length + 2) ** options.length_penalty < self._chosen[0]

    def _finish(self, rivals: list[_Beam], floor: float) -> None:
        """Du Plessis and Brink's rules: each beam stops by itself, at END, the limit or the floor."""
        finished, width = self._finished, len(self.beams)
        finished += [one for one in rivals[: width - len(finished)] if one.word == END and one.total > _NEVER]
        for rank, beam in enumerate(self.beams):
            # One caption must finish, however unlikely.
            if (rank >= width - len(finished) or beam.total < floor) and (rank or finished):
                self.beams[rank] = beam._replace(total=_NEVER)
        self.done = self.beams[0].total == _NEVER

    def best(self) -> Hypothesis:
        rivals = [_trace(ending) for ending in self._finished]
        if self._rescoring is None or len(rivals) < 2:
            return (
                rivals[0]
                if rivals
                else _trace((self._chosen if self._chosen[0] > _NEVER else self._possible)[1])
            )
        penalties = self._rescoring.penalties([one.tokens for one in rivals])
        scores = [sum(one.log_probs) - penalty for one, penalty in zip(rivals, penalties, strict=True)]
        return rivals[scores.index(max(scores))]


def beam_search(
    step: Step,
    state: State,
    vocabulary: Vocabulary,
    options: SearchOptions,
    photos: int = 1,
    rescoring: Rescoring | None = None,
) -> list[Hypothesis]:
    """The best caption of each photo. It has no unknown word, and stops only where a sentence can."""
    searches, words = [_Search(vocabulary, options, rescoring) for _ in range(photos)], np.full(photos, END)
    for length in range(options.max_words + 1):
        log_probs, attention, state = step(words, state)
        rows = len(words) // photos
        for photo, search in enumerate(searches):
            if not search.done:
                own = slice(photo * rows, (photo + 1) * rows)
                search.advance(length, log_probs[own], attention[own])
        if all(search.done for search in searches):
            break
        words = np.array([beam.word for search in searches for beam in search.beams])
        parents = [photo * rows + beam.row for photo, search in enumerate(searches) for beam in search.beams]
        state = [part.take(parents, 0) for part in state]
    return [search.best() for search in searches]


def _would_repeat(said: tuple[int, ...], phrase: int) -> list[int]:
    """The words that would complete a phrase of this length for the second time."""
    lead = phrase - 1
    last = said[len(said) - lead :]
    return [said[at + lead] for at in range(len(said) - lead) if said[at : at + lead] == last]


def repeats(words: Sequence[object], phrase: int) -> bool:
    phrases = [tuple(words[at : at + phrase]) for at in range(len(words) - phrase + 1)]
    return len(set(phrases)) < len(phrases)


def _trace(ending: _Beam) -> Hypothesis:
    words, beam = [], ending.before
    while beam and beam.before:
        words.append(beam)
        beam = beam.before
    words.reverse()
    return Hypothesis(
        ending.said[:-1],
        tuple(each.log_prob for each in (*words, ending)),
        np.array([each.attention[each.row] for each in words], np.float32),
    )
