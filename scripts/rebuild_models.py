"""Train the two `best` models, and put them in the package. move_decoders.py makes `fast` from them.

    python scripts/rebuild_models.py EVERYDAY FLICKR8K

Each folder holds images/, splits/ and captions/. An interrupted run goes on, and a finished one is kept.
"""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path

from built_in_data import caption_pairs, untranslated, write_mixture
from translator import Pair, Translator

import pocketcap
from pocketcap.atomic import write_bytes
from pocketcap.bundle import open_bundle
from pocketcap.bundle.read import EMBEDDED
from pocketcap.bundle.write import bundle_files
from pocketcap.cli.progress import TerminalProgress
from pocketcap.parallel import thread_count
from pocketcap.text import tokenise
from pocketcap.training.fit import cpu_setup


@dataclass(frozen=True)
class Step:
    start: str | None  # a run, or a stage of one
    cross_entropy: int  # epochs
    self_critical: int
    rough_copies: float
    baseline: str = "worst"
    repeats: int = 1
    translated: bool = False  # whether it also learns from our translator's captions


XE = "/stages/cross-entropy"
# A step whose name ends in "-first" only prepares another.
STEPS = {
    "en-best-first": Step(None, 6, 2, 0.35, "mean"),
    "as-best-first": Step("en-best-first" + XE, 4, 1, 0.35, "mean"),
    "en-best": Step("en-best-first", 0, 2, 0.25, repeats=2),
    "as-best": Step("as-best-first", 2, 3, 0.25, repeats=2, translated=True),
}
SHARED = {
    "warm_start": False,
    "cross_entropy.batch": 64,
    "self_critical.invented_thing": 10,
    "self_critical.invented_person": 50,
    "search.length_penalty": 1.0,
}
FLICKR8K_SHARE = 0.4  # of its pairs, in each of the translator's epochs


def translated_captions(everyday: Path, flickr8k: Path, lang: str, runs: Path) -> list[str]:
    """Lines of a caption file. They are made once, and kept beside the runs."""
    if not (path := runs / f"translated-{lang}.txt").exists():

        def pairs(folder: Path, split: str) -> list[Pair]:
            found = caption_pairs(folder, lang, split)
            return [(tokenise(english, "en"), tokenise(other, lang)) for english, other in found]

        cpu_setup.prepare(thread_count(None))
        own, others = pairs(everyday, "train"), pairs(flickr8k, "train")
        weights = [1.0] * len(own) + [FLICKR8K_SHARE] * len(others)
        translator = Translator(own + others, weights, open_bundle(runs / f"{lang}-best-first"))
        translator.learn(pairs(everyday, "val"), path.with_suffix(".safetensors"), TerminalProgress())
        wanted = untranslated(everyday, lang)
        said = translator.translate([tokenise(text, "en") for text in wanted.values()])
        lines = [f"{key}\t{' '.join(words)}\n" for key, words in zip(wanted, said, strict=True) if words]
        print(f"The translator's checks passed {len(lines):,} of {len(wanted):,} captions.")
        write_bytes(path, "".join(lines).encode())
    return path.read_text(encoding="utf-8").splitlines()


def train(name: str, everyday: Path, flickr8k: Path, runs: Path) -> Path:
    lang, step = name.partition("-")[0], STEPS[name]
    more = translated_captions(everyday, flickr8k, lang, runs) if step.translated else ()
    settings = {
        "rough_copies": step.rough_copies,
        "cross_entropy.epochs": step.cross_entropy,
        "self_critical.epochs": step.self_critical,
        "self_critical.repeats": step.repeats,
        "self_critical.baseline": step.baseline,
        "self_critical.batch": 64 if step.baseline == "worst" else 32,
    }
    return pocketcap.train(
        data=write_mixture(everyday, flickr8k, lang, runs / "data" / name, more),
        out=runs / name,
        recipe="best",
        settings=SHARED | settings,
        start=runs / step.start if step.start else None,
        progress=TerminalProgress(),
    ).folder


def embed(run: Path) -> None:
    folder, bundle = EMBEDDED / run.name, open_bundle(run)
    before, after = (each.manifest.scores["val"]["cider"] for each in (open_bundle(folder), bundle))
    print(f"{run.name}: val CIDEr-D was {before:.1f}, and is {after:.1f}. Commit only a gain.")
    files = bundle_files(bundle, with_encoder=False)
    shutil.rmtree(folder)
    for file, data in files.items():
        write_bytes(folder / file, data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("flickr8k", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the runs are kept")
    parser.add_argument(
        "--only", nargs="+", choices=STEPS, help="the runs that they start from must be in --runs"
    )
    arguments = parser.parse_args()
    for name in arguments.only or STEPS:
        run = train(name, arguments.everyday, arguments.flickr8k, arguments.runs)
        if not name.endswith("-first"):
            embed(run)


if __name__ == "__main__":
    main()
