"""The steps of `pocketcap train`, in order."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial

import torch

from pocketcap.atomic import write_bytes
from pocketcap.bundle import Bundle, open_bundle
from pocketcap.errors import PocketcapError
from pocketcap.nn import Decoder
from pocketcap.nn.device import pick_device
from pocketcap.text import sentence
from pocketcap.training import machine
from pocketcap.training.checkpoint import Checkpoint
from pocketcap.training.curves import draw_curves
from pocketcap.training.features import Keyed, with_keys
from pocketcap.training.finish import finish, keep_best_so_far
from pocketcap.training.job import Job, Material
from pocketcap.training.loop import Figures, Stage, fit
from pocketcap.training.material import prepare, require_photos, with_room_for_captions
from pocketcap.training.objectives import (
    CrossEntropyLoss,
    Objective,
    SelfCriticalLoss,
    start_from_word_counts,
)
from pocketcap.training.run import STAGES, Run, fingerprint
from pocketcap.training.validation import Validation
from pocketcap.training.warm_start import gentle_rates, warm_start

_SAMPLES_SHOWN = 2


def train_run(job: Job, *, overwrite: bool = False) -> Bundle | None:
    """Train, or go on training, the run in `job.out`. Only the leader of the team gets the bundle."""
    machine.prepare(job.threads)
    run, device, team = Run(job.out), pick_device(job.device), job.team
    with ExitStack() as stack:
        team.from_leader(lambda: stack.enter_context(run.locked()))
        if not overwrite:
            job = replace(
                job, recipe=job.team.from_leader(partial(run.recipe_for, job.request)) or job.recipe
            )
        train, val = with_keys(job.dataset.train, job.progress), with_keys(job.dataset.val, job.progress)
        if _take_up(job, run, train, val, overwrite=overwrite):
            job.progress.say(f"{job.out}: already finished. To train it again, add --overwrite.")
            return open_bundle(job.out) if team.leads else None
        material = prepare(job, train, val)
        job = with_room_for_captions(job, material.train)
        model = _first_model(job, material, device)
        try:
            _fit_stages(job, run, material, model)
            if not team.leads:
                return None
            bundle = finish(job, run, material, model)
        except KeyboardInterrupt:
            if team.leads:
                job.progress.say("Interrupted. Saving the best model so far.")
                keep_best_so_far(job, run, material, model)
                job.progress.say(f"{job.out} can caption now. Run the same command again to go on training.")
            raise
        run.mark(finished=True)
        return bundle


def _first_model(job: Job, material: Material, device: torch.device) -> Decoder:
    torch.manual_seed(job.recipe.seed)
    model = job.recipe.new_model(len(material.vocabulary)).to(device)
    if material.start:
        job.progress.say(
            f"Starting from the built-in model {material.start.folder.name}, which has seen Flickr8k's "
            "training photos and passes on their terms. To start from nothing: --set warm_start=false"
        )
        warm_start(model, material.start, material.train, material.vocabulary)
        return model
    if job.recipe.warm_start:
        job.progress.say("Starting from nothing, for no built-in model has this encoder and decoder.")
    if job.recipe.cross_entropy.word_prior:
        start_from_word_counts(model, material.train, material.vocabulary)
    return model


def _take_up(job: Job, run: Run, train: Keyed, val: Keyed, *, overwrite: bool) -> bool:
    """Whether the run is finished already."""
    data = fingerprint(train, val)
    asked = job.team.all_do(lambda: (job.lang, asdict(job.recipe), data))
    if any(each != asked[0] for each in asked):
        raise PocketcapError("the processes have different photos, captions, splits or recipes.")
    require_photos(len(train), len(val))

    def begin() -> bool:
        run.begin(job.lang, job.recipe, data, job.request, overwrite=overwrite)
        if not run.finished:
            _save_splits(job, train)
        return run.finished

    return job.team.from_leader(begin)


def _save_splits(job: Job, train: Keyed) -> None:
    # By content, so that `evaluate` can tell when it is scoring a model on its own training photos.
    write_bytes(job.out / "train-photos.txt", "".join(f"{key.hex()}\n" for key, _ in train).encode())
    for split in ("train", "val", "test"):
        names = "".join(f"{example.photo.name}\n" for example in getattr(job.dataset, split))
        write_bytes(job.out / "splits" / f"{split}.txt", names.encode(errors="surrogateescape"))


def _fit_stages(job: Job, run: Run, material: Material, model: Decoder) -> None:
    recipe, validation = job.recipe, Validation(material.val, material.vocabulary, job.recipe)
    history: dict[str, list[Figures]] = {}

    def validate(name: str, figures: Figures) -> Figures:
        scores, captions = validation(model)
        history[name].append(figures | scores)
        job.progress.say(
            f"{name}, epoch {figures['epoch']}: val loss {scores['val_loss']:.2f}, "
            f"val CIDEr-D {scores['val_cider']:.1f}"
        )
        for (_, example), words in zip(material.val.keyed[:_SAMPLES_SHOWN], captions, strict=False):
            job.progress.say(f"  {example.photo.name}: {sentence(words, job.lang)}")
        draw_curves(history, job.out / "curves.png")
        return history[name][-1]

    losses: list[Callable[..., Objective]] = [CrossEntropyLoss, SelfCriticalLoss]
    plans = zip(STAGES, losses, (recipe.cross_entropy, recipe.self_critical), strict=True)
    positions = job.team.from_leader(lambda: [Checkpoint.read(run.checkpoint(n)).position for n in STAGES])
    if steps := sum(position.step for position in positions):
        job.progress.say(f"resuming from step {steps}")
    for number, (name, loss, schedule) in enumerate(plans):
        if not schedule.epochs:
            continue
        history[name] = positions[number].epochs
        if not positions[number].finished:
            objective = loss(material.train, material.vocabulary, recipe)
            rates = gentle_rates(model, material.train) if material.start else {}
            stage = Stage(
                name, objective, schedule, (recipe.seed, number), run.checkpoint(name), job.team, rates
            )
            fit(model, stage, partial(validate, name), job.progress)
        job.team.from_leader(partial(Checkpoint.read, run.checkpoint(name))).load_best(
            model, run.checkpoint(name)
        )
