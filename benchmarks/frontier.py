"""Quality against time, on everyday photos. See docs/students.md.

    python benchmarks/frontier.py EVERYDAY --split test --peer --plot frontier.png
    python benchmarks/frontier.py EVERYDAY --split val --only --model unpruned=RUN --model pruned=RUN

EVERYDAY is as for everyday.py. The systems take turns on one thread, and the times are for the JPEG files.
Each difference is from the first system, with its paired 95% interval.
"""

import argparse
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from everyday import names, references, rows
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from pocketcap import Captioner
from pocketcap.metrics import Scores, paired_bootstrap, score_captions

TIERS, PEER = ("fast", "best"), "SmolVLM-256M"
TURN = 20  # photos

System = Callable[[bytes], str]


class Point(NamedTuple):
    scores: Scores
    milliseconds: float


def measure(
    systems: Mapping[str, System], paths: Sequence[Path], wanted: Sequence[Sequence[str]], lang: str
) -> dict[str, Point]:
    photos = [path.read_bytes() for path in paths]
    results: dict[str, list[tuple[str, float]]] = {name: [] for name in systems}
    for first in range(0, len(photos), TURN):
        for name, system in systems.items():
            system(photos[first - 1])  # warms the CPU's caches
            for photo in photos[first : first + TURN]:
                began = time.perf_counter()
                results[name].append((system(photo), 1000 * (time.perf_counter() - began)))
    return {
        name: Point(
            score_captions([text for text, _ in found], wanted, lang),
            median(took for (_, took), path in zip(found, paths, strict=True) if path.suffix == ".jpg"),
        )
        for name, found in results.items()
    }


def objects_named(captioner: Captioner, everyday: Path, split: str) -> float:
    return fmean(
        names(captioner.caption(everyday / "objects" / split / name, always=True), words.split())
        for name, words in rows(everyday / "objects" / f"{split}.tsv")
    )


def draw(points: Mapping[str, Point], title: str, path: Path) -> None:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    groups: dict[str, dict[str, Any]] = {
        "Our tiers": {"color": "#0072b2", "fmt": "o", "markersize": 9},
        "Our other encoders": {"color": "0.45", "fmt": "s", "markersize": 5},
        "Peer": {"color": "#d55e00", "fmt": "D", "markersize": 8},
    }
    labelled = set()
    for name, (scores, milliseconds) in points.items():
        group = "Our tiers" if name in TIERS else "Peer" if name == PEER else "Our other encoders"
        cider, (low, high) = (table := scores.as_dict())["cider"], table["intervals"]["cider"]
        bar = None if group == "Our other encoders" else [[cider - low], [high - cider]]
        label = None if group in labelled else group
        axes.errorbar(milliseconds, cider, bar, elinewidth=1, label=label, **groups[group])
        labelled.add(group)
        beside = bar is not None
        axes.annotate(
            name.replace(", ", ",\n"),
            (milliseconds, cider),
            (-8, 0) if beside else (0, -6),
            textcoords="offset points",
            color=groups[group]["color"],
            ha="right" if beside else "center",
            va="center" if beside else "top",
        )
    axes.set(xscale="log", xlabel="Median milliseconds from JPEG to text, on one thread", ylabel=title)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axes.margins(x=0.1)
    axes.legend(loc="upper right", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("--split", choices=("val", "test"), default="val")
    parser.add_argument("--lang", default="en")
    parser.add_argument("--model", action="append", default=[], metavar="NAME=FOLDER")
    parser.add_argument("--only", action="store_true", help="leave out the built-in tiers")
    parser.add_argument("--peer", action="store_true", help=f"add {PEER}, which writes English")
    parser.add_argument("--photos", type=int, help="use only so many of the split's first photos")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    ours = {tier: Captioner.load(lang=args.lang, tier=tier) for tier in TIERS if not args.only}
    ours |= {
        name: Captioner.load(folder) for name, _, folder in (each.rpartition("=") for each in args.model)
    }

    def saying(captioner: Captioner) -> System:
        return lambda photo: captioner.caption(photo, always=True).text or ""

    systems = {name: saying(captioner) for name, captioner in ours.items()}
    if args.peer:
        from smolvlm import SmolVlm

        systems[PEER] = SmolVlm()
    wanted = dict([*references(args.everyday, args.lang, args.split, prefix="").items()][: args.photos])
    points = measure(
        systems, [args.everyday / "images" / name for name in wanted], [*wanted.values()], args.lang
    )

    print(f"{len(wanted)} photos\n\n| System | Median, ms | CIDEr-D | Difference | Objects named |")
    print("|---" + "|--:" * 4 + "|")
    for name, (scores, milliseconds) in points.items():
        gap = paired_bootstrap(scores, next(iter(points.values())).scores)
        objects = f"{objects_named(ours[name], args.everyday, args.split):.1%}" if name in ours else ""
        print(
            f"| {name} | {milliseconds:,.1f} | {scores.as_dict()['cider']:.1f} "
            f"| {gap.delta:+.1f} ({gap.low:+.1f} to {gap.high:+.1f}) | {objects} |"
        )
    if args.plot:
        draw(points, f"CIDEr-D on {len(wanted)} everyday {args.split} photos", args.plot)


if __name__ == "__main__":
    main()
