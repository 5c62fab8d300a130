"""Make the `fast` models: the decoders of `best`, unchanged, on a student. See docs/students.md.

    python scripts/move_decoders.py EVERYDAY FLICKR8K
    python scripts/move_decoders.py EVERYDAY FLICKR8K --trial NAME --set encoder.size=84 --set encoder.grid=6

Each folder holds images/, splits/ and captions/. Only the checks and the scores are made anew. The models go
in the package, but those of a trial stay in the runs' folder.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from built_in_data import write_mixture
from rebuild_models import embed

from pocketcap.bundle import find_bundle
from pocketcap.bundle.write import write_bundle
from pocketcap.cli.progress import TerminalProgress
from pocketcap.datasets.dataset import load_dataset
from pocketcap.datasets.mixture import mix, read_mixture
from pocketcap.parallel import thread_count
from pocketcap.training.export.finish import finish
from pocketcap.training.features.extraction import with_keys
from pocketcap.training.fit import cpu_setup
from pocketcap.training.fit.checkpoint import Checkpoint
from pocketcap.training.job import Job
from pocketcap.training.prepare import prepare
from pocketcap.training.recipe import Recipe, load_recipe, recipe_of
from pocketcap.training.run import Run
from pocketcap.training.splits import without_copies
from pocketcap.training.warm_start import read_model

# The rest of the data's record says how the decoder learned, so it stays that of `best`.
_OF_THE_MOVE = ("verdict", "inherited", "started_from")


def move(mixture: Path, student: Recipe, out: Path) -> None:
    lang, ingredients = read_mixture(mixture, None)
    best, run, progress = find_bundle(None, lang, "best"), Run(out), TerminalProgress()
    dataset = mix(
        {one.origin: load_dataset(one.photos, one.captions, lang, splits=one.splits) for one in ingredients}
    )
    train, val, test = (with_keys(split, progress) for split in (dataset.train, dataset.val, dataset.test))
    val, test = without_copies(train, val, test, progress)
    dataset = replace(dataset, val=[one for _, one in val], test=[one for _, one in test])
    recipe = replace(recipe_of(best), name=student.name, encoder=student.encoder)
    job = Job(dataset, lang, recipe, out, progress, thread_count(None), start=best)
    cpu_setup.prepare(job.threads)
    data = prepare(replace(job, recipe=replace(recipe, rough_copies=0)), train, val, test)
    model = read_model(best, recipe)
    Checkpoint(best=model.state_dict()).write(run.checkpoint(best.manifest.recipe["stage"]))
    moved = finish(job, run, replace(data, vocabulary=best.vocabulary), model)
    record = best.manifest.data | {key: moved.manifest.data[key] for key in _OF_THE_MOVE}
    files = {name: moved.read(name) for name in moved.manifest.files}
    write_bundle(out, replace(moved.manifest, data=record), files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("flickr8k", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the runs are kept")
    parser.add_argument("--lang", nargs="+", default=["en", "as"])
    parser.add_argument("--trial", metavar="NAME", help="the name of an encoder that is only being tried")
    parser.add_argument("--set", action="append", default=[], help="a change to the encoder of `fast`")
    arguments = parser.parse_args()
    if arguments.set and not arguments.trial:
        parser.error("--set needs --trial. To change the built-in models, edit the recipe `fast`.")
    for lang in arguments.lang:
        name = f"{lang}-{arguments.trial or 'fast'}"
        mixture = write_mixture(arguments.everyday, arguments.flickr8k, lang, arguments.runs / "data" / name)
        move(mixture, load_recipe("fast", arguments.set), out := arguments.runs / name)
        if not arguments.trial:
            embed(out)


if __name__ == "__main__":
    main()
