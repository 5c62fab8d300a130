"""Take a model through the two stages of training, from wherever its run stands."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch

from pocketcap.atomic import writing
from pocketcap.nn import Decoder
from pocketcap.text import sentence
from pocketcap.training.checkpoint import Checkpoint, Position, Weights
from pocketcap.training.curves import draw_curves
from pocketcap.training.job import Job, Material
from pocketcap.training.loop import Figures, Stage, fit
from pocketcap.training.objectives import CrossEntropyLoss, Objective, SelfCriticalLoss
from pocketcap.training.run import STAGES, Run
from pocketcap.training.schedule import Schedule
from pocketcap.training.validation import Validation

_SAMPLES_SHOWN = 2


class _Watcher:
    """Scores the model on val, says the scores, and redraws the curves."""

    def __init__(self, job: Job, material: Material, model: Decoder) -> None:
        self.history: dict[str, list[Figures]] = {}
        self._job, self._model = job, model
        self._validation = Validation(material.val, material.vocabulary, job.recipe)

    def __call__(self, stage: str, title: str, figures: Figures) -> Figures:
        job, (scores, captions) = self._job, self._validation(self._model)
        self.history[stage].append(figures | scores)
        epoch = f", epoch {figures['epoch']}" if "epoch" in figures else ""
        job.progress.say(
            f"{title}{epoch}: val loss {scores['val_loss']:.2f}, val CIDEr-D {scores['val_cider']:.1f}"
        )
        for (_, example), words in zip(
            self._validation.corpus.keyed[:_SAMPLES_SHOWN], captions, strict=False
        ):
            job.progress.say(f"  {example.photo.name}: {sentence(words, job.lang)}")
        draw_curves(self.history, job.out / "curves.png")
        return self.history[stage][-1]


def fit_stages(job: Job, run: Run, material: Material, model: Decoder) -> None:
    recipe, team, watcher = job.recipe, job.team, _Watcher(job, material, model)
    plans: list[tuple[Callable[..., Objective], Schedule, int]] = [
        (CrossEntropyLoss, recipe.cross_entropy, 1),
        (SelfCriticalLoss, recipe.self_critical, recipe.self_critical.repeats),
    ]

    def read(path: Path) -> Checkpoint:
        return team.from_leader(partial(Checkpoint.read, path))

    if steps := team.from_leader(partial(_steps_taken, run)):
        job.progress.say(f"resuming from step {steps}")
    for number, (loss, schedule, repeats) in enumerate(plans):
        if not schedule.epochs:
            continue
        name = STAGES[number]
        whole = run.checkpoint(name)
        if (at := read(whole).position).finished:
            watcher.history[name] = at.epochs
        else:
            objective = loss(material.train, material.vocabulary, recipe)
            start = {key: weight.clone() for key, weight in model.state_dict().items()}
            paths = [run.checkpoint(name, 1 + each) for each in range(repeats)] if repeats > 1 else [whole]
            watcher.history[name] = [epoch for path in paths for epoch in read(path).position.epochs]
            for repeat, path in enumerate(paths):
                model.load_state_dict(start)
                title = f"{name} {repeat + 1} of {repeats}" if repeats > 1 else name
                stage = Stage(title, objective, schedule, (recipe.seed, number + repeat), path, team)
                fit(model, stage, partial(watcher, name, title), job.progress)
            if repeats > 1:
                validate = partial(watcher, name, f"{name}, averaged")
                team.from_leader(partial(_merge, paths, whole, model, validate))
        read(whole).load_best(model, whole)


def _steps_taken(run: Run) -> int:
    return sum(Checkpoint.read(path).position.step for name in STAGES for path in run.checkpoints(name))


def _merge(
    paths: Sequence[Path], whole: Path, model: Decoder, validate: Callable[[Figures], Figures]
) -> None:
    """One checkpoint for all the repeats, which holds the mean of their best weights."""
    parts = [Checkpoint.read(path) for path in paths]
    merged = Checkpoint(best=mean_weights([part.best for part in parts]))
    merged.load_best(model, whole)
    merged.position = Position(
        step=sum(part.position.step for part in parts),
        epochs=[*(epoch for part in parts for epoch in part.position.epochs), validate({})],
        seconds=sum(part.position.seconds for part in parts),
        cpu_seconds=sum(part.position.cpu_seconds for part in parts),
        finished=True,
    )
    merged.write(whole)
    with writing(whole.parent):
        for path in paths:
            path.unlink()


def mean_weights(models: Sequence[Weights]) -> Weights:
    """What the repeats agree on stays, and each one's chance habits fade (Wortsman et al., 2022)."""
    return {
        name: torch.stack([model[name] for model in models]).mean(0) if first.is_floating_point() else first
        for name, first in models[0].items()
    }
