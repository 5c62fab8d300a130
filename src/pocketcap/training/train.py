"""The steps of `pocketcap train`, in order."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial

import torch

from pocketcap.atomic import write_bytes
from pocketcap.bundle import Bundle, open_bundle
from pocketcap.errors import PocketcapError
from pocketcap.nn import Decoder
from pocketcap.nn.device import pick_device
from pocketcap.training import machine
from pocketcap.training.features import Keyed, with_keys
from pocketcap.training.finish import finish, keep_best_so_far
from pocketcap.training.job import Job, Material
from pocketcap.training.material import prepare, require_photos, with_room_for_captions
from pocketcap.training.objectives import start_from_word_counts
from pocketcap.training.run import Run, fingerprint
from pocketcap.training.stages import fit_stages
from pocketcap.training.warm_start import warm_start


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
            fit_stages(job, run, material, model)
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
