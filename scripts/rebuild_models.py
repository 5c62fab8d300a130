"""Train the four embedded models with `pocketcap train`, and put them in the package.

    python scripts/rebuild_models.py FLICKR8K

FLICKR8K holds images/, splits/, captions/en.txt and captions/as.txt. Finished runs are not trained again.
Other options go to `train`. For a new adapter too, run rebuild_adapter.py first.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pocketcap.bundle import open_bundle
from pocketcap.bundle.read import EMBEDDED, TIERS
from pocketcap.bundle.write import copy_bundle

FLICKR8K = (
    'Flickr8k, by Hodosh, Young and Hockenmaier: "Framing Image Description as a Ranking Task", JAIR 47, '
    "2013. It is offered for research and education, with no licence for redistribution. The photos were "
    "224 × 224 copies, squeezed to a square. They are mostly of people and dogs outdoors, so this model "
    "describes other subjects badly."
)
CREDITS = {
    "en": f"{FLICKR8K} People wrote the captions.",
    "as": f"{FLICKR8K} The Assamese captions, test references included, are model-translated from the "
    "English ones and unchecked by a native speaker.",
}
# English starts from nothing. Assamese starts from English.
CHANGES = {
    "en-fast": ["warm_start=false", "self_critical.epochs=6"],
    "as-fast": ["cross_entropy.epochs=4", "self_critical.epochs=6"],
    "en-best": ["warm_start=false", "self_critical.repeats=4"],
    "as-best": ["self_critical.repeats=4"],
}


@contextmanager
def set_aside(embedded: Path) -> Iterator[None]:
    """With its own model gone, Assamese starts from English. The model comes back however training ends."""
    with TemporaryDirectory() as folder:
        kept = shutil.move(embedded, folder) if embedded.exists() else None
        try:
            yield
        finally:
            if kept:
                shutil.move(kept, embedded)


def rebuild(data: Path, runs: Path, lang: str, tier: str, more: list[str]) -> None:
    run, embedded = runs / f"{lang}-{tier}", EMBEDDED / f"{lang}-{tier}"
    if embedded.exists():
        before = open_bundle(embedded).manifest.scores["val"]["cider"]
        print(f"{embedded.name} had val CIDEr-D {before:.1f}. Commit the new model only if it is better.")
    inputs = [data / "images", data / "captions" / f"{lang}.txt", "--splits", data / "splits"]
    options = ["--lang", lang, "--recipe", tier, "--credit", CREDITS[lang], "--out", run]
    options += [*(f"--set={change}" for change in CHANGES[run.name]), *more]
    with set_aside(embedded):
        status = subprocess.call([sys.executable, "-m", "pocketcap", "train", *map(str, inputs + options)])
    if status:
        sys.exit(status)
    shutil.rmtree(embedded, ignore_errors=True)
    copy_bundle(open_bundle(run), embedded, with_encoder=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("flickr8k", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the runs are kept")
    parser.add_argument("--tier", choices=TIERS, help="default: both")
    arguments, more = parser.parse_known_args()
    for tier in [arguments.tier] if arguments.tier else TIERS:
        for lang in CREDITS:
            rebuild(arguments.flickr8k, arguments.runs, lang, tier, more)


if __name__ == "__main__":
    main()
