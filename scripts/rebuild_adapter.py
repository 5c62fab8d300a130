"""Distil the full encoder at 224 pixels into a new adapter in the package. See docs/students.md.

    python scripts/rebuild_adapter.py EVERYDAY FLICKR8K [--size 98] [--pruned 0.12]

Each folder holds images/, splits/ and captions/. The captions' words are not used.
An interrupted run goes on.
"""

import argparse
import json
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
from pocketcap.training.recipe import load_recipe, recipe_of
from pocketcap.training.warm_start import read_model

TEACHER = EncoderSpec(224, 8, version=2)
ROUGH_COPIES = 0.25
FIRST = "db645b4f656debe5"  # the adapter for 98 pixels that learned from Flickr8k alone
FAST = Student(EncoderSpec(98, 7, version=2, adapter=FIRST), steps=2100)
CREDITS = {"everyday": EVERYDAY, "flickr8k": FLICKR8K}


def learn(folders: list[Path], student: Student, runs: Path) -> bytes:
    settings = student.spec.size, student.pruned, student.steps, student.inherited, student.rate
    out = runs / "-".join(["adapter", *(f"{setting:g}" for setting in settings)])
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
    return distil(job, student, listeners)


def embed(adapter: bytes, spec: EncoderSpec) -> None:
    write_bytes(path := adapter_file(name := adapter_name(adapter)), adapter)
    credits = [{"name": dataset, **credit} for dataset, credit in CREDITS.items()]
    write_bytes(path.with_suffix(".json"), f"{json.dumps(credits, indent=2, ensure_ascii=False)}\n".encode())
    settings = {"size": spec.size, "grid": spec.grid, "adapter": name}
    print("Train on it with", *(f"--set encoder.{key}={value}" for key, value in settings.items()))
    print(f"Commit {path} only if its models win.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("flickr8k", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the runs are kept")
    parser.add_argument("--size", type=int, default=FAST.spec.size, help="in pixels")
    parser.add_argument("--steps", type=int, default=FAST.steps)
    parser.add_argument("--pruned", type=float, default=FAST.pruned, help="the share of weights to remove")
    parser.add_argument(
        "--inherited", type=float, default=FAST.inherited, help="the share of the first adapter to start with"
    )
    parser.add_argument("--rate", type=float, default=FAST.rate, help="the learning rate at its peak")
    arguments = parser.parse_args()
    spec = replace(FAST.spec, size=arguments.size, grid=min(arguments.size // PATCH, TEACHER.grid))
    student = Student(spec, arguments.steps, arguments.pruned, arguments.inherited, arguments.rate)
    embed(learn([arguments.everyday, arguments.flickr8k], student, arguments.runs), spec)


if __name__ == "__main__":
    main()
