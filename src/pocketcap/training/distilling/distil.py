"""Train a student's adapter."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import torch
from safetensors.numpy import load
from safetensors.torch import load_file, save
from torch import Tensor

from pocketcap.atomic import write_bytes
from pocketcap.encoder import EncoderSpec, cache_folder
from pocketcap.encoder.adapters import DOWN, KEPT, read_changes
from pocketcap.encoder.graph import POSITIONS, Floats, resize_positions
from pocketcap.encoder.spec import PATCH
from pocketcap.encoder.weights import read_weights
from pocketcap.nn import Decoder
from pocketcap.nn.backbones.dinov2_lora import Adapted, no_changes
from pocketcap.nn.device import half_precision
from pocketcap.training.corpus import Corpus
from pocketcap.training.distilling.lessons import Lessons, misheard
from pocketcap.training.distilling.pruning import pruned
from pocketcap.training.features.extraction import with_keys
from pocketcap.training.fit.loop import batch_at
from pocketcap.training.fit.schedule import Schedule, learning_rate
from pocketcap.training.job import Job
from pocketcap.training.prepare import cache_rough_copies, open_source

_RANK = 32
_SCHEDULE = Schedule(epochs=1, learning_rate=1, batch=16, warm_up=0.02, decay="linear")
# For what is not low-rank, as a share of the learning rate. At a share of 1 the encoder collapses.
_VECTOR_RATE = 0.02
_LISTENING = 1.0  # the weight of what the listeners mishear, beside what the features miss
_STEPS_A_SAVE, _STEPS_A_REPORT = 100, 1000
_STEP = "step"


@dataclass(frozen=True)
class Student:
    spec: EncoderSpec  # It goes on from this spec's adapter, which must be an unpruned one, if it has any.
    steps: int
    pruned: float = 0.0  # the share of the layers' weights that it does without
    inherited: float = 1.0  # how much of that adapter's change it starts with
    rate: float = 2e-4  # A student that is near its teacher already needs a lower learning rate.


def distil(job: Job, student: Student, listeners: Sequence[Decoder]) -> bytes:
    """An adapter that is learned from the job's training photos. The encoder of the job's recipe teaches.

    `listeners` are decoders of the teacher's features. An interrupted run goes on from the job's folder.
    """
    teacher, checkpoint = job.recipe.encoder, job.out / "student.safetensors"
    assert isinstance(teacher, EncoderSpec)
    train, val = (Lessons(corpus, teacher, student.spec) for corpus in _photos(job))
    weights = load(read_weights(teacher, job.encoder_folder, cache_folder() / "encoders"))
    dtype = half_precision(torch.device("cpu")) or torch.float32
    torch.manual_seed(job.recipe.seed)
    if checkpoint.exists():
        first = int((changes := load_file(checkpoint)).pop(_STEP))
    else:
        first, changes = 0, _first_changes(weights, student)
        if student.pruned:
            changes = pruned(Adapted(weights, changes, student.spec, dtype), train, student.pruned)
    model = Adapted(weights, changes, student.spec, dtype)
    factors, vectors = (
        [each for each in model.parameters() if (each.dim() == 2) == is_2d] for is_2d in (1, 0)
    )
    groups = [
        {"params": factors, "peak": student.rate},
        {"params": vectors, "peak": student.rate * _VECTOR_RATE},
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    for step in range(first, student.steps + 1):
        job.progress.advance("distilling", step, student.steps)
        if step % _STEPS_A_SAVE == 0 or step == student.steps:
            write_bytes(checkpoint, _saved(model.stored() | {_STEP: torch.tensor(step)}, torch.float32))
        if step % _STEPS_A_REPORT == 0 or step == student.steps:
            job.progress.say(f"After {step} steps, on val: {_marks(model, val, listeners[0])}")
        if step < student.steps:
            optimiser.zero_grad()
            batch = train.batch(batch_at(step, len(train), _SCHEDULE.batch, (job.recipe.seed,)))
            features, listener = model(batch.pictures), listeners[step % len(listeners)]
            loss = train.missed(features, batch) + _LISTENING * misheard(listener, features, batch)
            loss.backward()
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * learning_rate(_SCHEDULE, step, student.steps)
            optimiser.step()
    return _saved(model.stored(), torch.float16)


def _photos(job: Job) -> tuple[Corpus, Corpus]:
    splits = [with_keys(split, job.progress) for split in (job.dataset.train, job.dataset.val)]
    source = open_source(job, [photo for split in splits for photo in split])
    train, val = (Corpus.gather(split, job.lang, source).without_styles() for split in splits)
    return replace(train, copied=cache_rough_copies(job, train)), val


def _first_changes(weights: Mapping[str, Floats], student: Student) -> dict[str, Tensor]:
    side = student.spec.size // PATCH
    if not student.spec.adapter:
        return no_changes(weights, side, _RANK)
    changes = read_changes(student.spec)
    assert not any(name.endswith(KEPT) for name in changes)
    changes[POSITIONS] = resize_positions(changes[POSITIONS], side)
    return {
        name: torch.tensor(change).float() * (1 if name.endswith(DOWN) else student.inherited)
        for name, change in changes.items()
    }


def _saved(changes: Mapping[str, Tensor], dtype: torch.dtype) -> bytes:
    return save(
        {
            name: (each.to(dtype) if each.is_floating_point() else each.int()).contiguous()
            for name, each in changes.items()
        }
    )


@torch.no_grad()
def _marks(model: Adapted, val: Lessons, listener: Decoder) -> str:
    marks, sizes = [], []
    with torch.random.fork_rng([]):
        torch.manual_seed(0)  # The listener then writes the same captions every time.
        for items in torch.arange(len(val)).chunk(math.ceil(len(val) / _SCHEDULE.batch)):
            features = model((batch := val.batch(items.tolist())).pictures)
            marks.append((val.missed(features, batch).item(), misheard(listener, features, batch).item()))
            sizes.append(len(items))
    missed, moved = (fmean(column, sizes) for column in zip(*marks, strict=True))
    return f"{missed:.1%} missed, {moved:.3f} nats misheard"
