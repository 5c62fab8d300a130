"""Distil the full encoder at 224 pixels into a tier's adapter, and name it in the tier's recipe.

    python scripts/rebuild_adapter.py EVERYDAY FLICKR8K --tier fast

Each folder holds images/, splits/ and captions/. The captions' words are not used. An interrupted run
goes on. To try another student, give its --size, --pruned or --steps. Its adapter stays in the run's folder.
"""

import argparse
import json
import re
from dataclasses import replace
from pathlib import Path

from built_in_data import EVERYDAY, FLICKR8K

from pocketcap.atomic import write_bytes
from pocketcap.bundle import find_bundle
from pocketcap.cli.progress import TerminalProgress
from pocketcap.datasets.dataset import load_dataset
from pocketcap.datasets.mixture import Origin, mix
from pocketcap.encoder import EncoderSpec
from pocketcap.encoder.adapters import adapter_file, adapter_name
from pocketcap.encoder.spec import PATCH
from pocketcap.parallel import thread_count
from pocketcap.training.distilling.distil import Student, distil
from pocketcap.training.fit import cpu_setup
from pocketcap.training.job import Job
from pocketcap.training.recipe import BUILT_IN, load_recipe, recipe_of
from pocketcap.training.warm_start import read_model

TEACHER = EncoderSpec(224, 8, version=2)
ROUGH_COPIES = 0.25
FIRST = "db645b4f656debe5"  # the adapter for 98 pixels that learned from Flickr8k alone
STUDENTS = {
    "fast": Student(EncoderSpec(98, 7, version=2, adapter=FIRST), steps=2100, pruned=0.12),
    "best": Student(EncoderSpec(154, 8, version=2, adapter=FIRST), steps=2800, inherited=0.3),
}
CREDITS = {"everyday": EVERYDAY, "flickr8k": FLICKR8K}


def learn(folders: list[Path], student: Student, runs: Path) -> bytes:
    out = runs / f"adapter-{student.spec.size}-{student.pruned:g}-{student.steps}"
    datasets = {
        Origin(name, lang="en"): load_dataset(
            folder / "images", [folder / "captions" / "en.txt"], "en", splits=folder / "splits"
        )
        for name, folder in zip(CREDITS, folders, strict=True)
    }
    recipe = replace(load_recipe("best"), encoder=TEACHER, rough_copies=ROUGH_COPIES)
    job = Job(mix(datasets), "en", recipe, out, TerminalProgress(), thread_count(None))
    cpu_setup.prepare(job.threads)
    bundles = [find_bundle(None, lang, "best") for lang in ("en", "as")]
    listeners = [read_model(bundle, recipe_of(bundle)).requires_grad_(False) for bundle in bundles]
    write_bytes(path := out / "adapter.safetensors", adapter := distil(job, student, listeners))
    print(f"The adapter is {path}.")
    return adapter


def embed(adapter: bytes, tier: str) -> None:
    write_bytes(path := adapter_file(name := adapter_name(adapter)), adapter)
    credits = [{"name": dataset, **credit} for dataset, credit in CREDITS.items()]
    write_bytes(path.with_suffix(".json"), f"{json.dumps(credits, indent=2, ensure_ascii=False)}\n".encode())
    recipe = BUILT_IN[tier].read_text(encoding="utf-8")
    write_bytes(BUILT_IN[tier], re.sub(r'adapter = "\w*"', f'adapter = "{name}"', recipe).encode())
    print(f"The {tier} recipe now has the adapter {name}. Run rebuild_models.py next.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("flickr8k", type=Path)
    parser.add_argument("--tier", choices=STUDENTS, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the runs are kept")
    parser.add_argument("--size", type=int, help="in pixels")
    parser.add_argument("--pruned", type=float, help="the share of the layers' weights to remove")
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_args()
    own = STUDENTS[arguments.tier]
    size = arguments.size or own.spec.size
    student = replace(
        own,
        spec=replace(own.spec, size=size, grid=min(size // PATCH, TEACHER.grid)),
        steps=arguments.steps or own.steps,
        pruned=own.pruned if arguments.pruned is None else arguments.pruned,
    )
    adapter = learn([arguments.everyday, arguments.flickr8k], student, arguments.runs)
    if student == own:
        embed(adapter, arguments.tier)


if __name__ == "__main__":
    main()
