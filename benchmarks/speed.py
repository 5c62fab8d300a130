"""Both tiers against their peers and against the processor's limit, from JPEG to text on one thread.

    python benchmarks/speed.py FOLDER_OF_JPEGS [--before CHECKOUT] [--plot speed.png]

The systems take turns in rounds, so that a change in the machine's speed meets them all. CHECKOUT is
an earlier pocketcap, whose tiers are further peers. Needs the `papers` extra, two cores, and Linux for the
memory figure.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any

import numpy as np
import peer_graphs
import peers
import torch
from before import earlier_captioner
from matplotlib.figure import Figure
from PIL import Image

from pocketcap import Captioner
from pocketcap.encoder import encoder_file
from pocketcap.papers.cost import count_cost
from pocketcap.training.recipe import load_recipe

Times = dict[str, list[float]]  # in milliseconds
Turn = tuple[Callable[[Any], object], Sequence[Any]]  # some work, and what to give it

ROUNDS = 20
SIDE = 1024
TIERS = ("fast", "best")


def in_rounds(turns: Mapping[str, Turn], rounds: int = ROUNDS) -> Times:
    times: Times = {name: [] for name in turns}
    for first in range(rounds):
        for name, (work, inputs) in turns.items():
            work(inputs[first - 1])  # warms the CPU's caches
            for each in inputs[first::rounds]:
                began = time.perf_counter()
                work(each)
                times[name].append(1000 * (time.perf_counter() - began))
    return times


def first_caption(name: str, folder: Path, photo: Path) -> tuple[float, float]:
    """Seconds from starting a new process to its first caption, and its peak memory in MB."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, peers.__file__, name, folder, photo], stdout=subprocess.PIPE
    ) as child:
        assert child.stdout
        peak = int(child.stdout.readline())
        return time.perf_counter() - began, peak * 1024 / 1e6


def megabytes(name: str, folder: Path) -> float:
    if name in TIERS:
        bundle = Captioner.load(tier=name).bundle
        files = [*bundle.folder.iterdir(), encoder_file(bundle.manifest.encoder)]
    else:
        files = list(folder.glob("*.onnx"))
    weights = (each.nbytes for part in peers.ac_lite_modules(14) for each in part.parameters())
    return (sum(path.stat().st_size for path in files) or sum(weights)) / 1e6


def large_jpeg(jpeg: bytes) -> bytes:
    """12 megapixels, with grain so that it is as large a file as a phone's."""
    pixels = np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB").resize((4000, 3000)))
    grain = np.random.default_rng(0).integers(-8, 9, (3000, 4000, 1), np.int16)
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=90
    )
    return file.getvalue()


def decode_reduced(jpeg: bytes) -> None:
    image = Image.open(io.BytesIO(jpeg))
    image.draft("RGB", (224, 224))
    image.load()


def workloads(tier: str, paths: Sequence[Path]) -> list[tuple[str, float]]:
    """Ratios for a folder, a large photo and a second language."""
    one, two = (Captioner.load(tier=tier, threads=threads) for threads in (1, 2))
    assamese, jpegs = Captioner.load(lang="as", tier=tier), [path.read_bytes() for path in paths[:ROUNDS]]
    large, sights = [large_jpeg(jpeg) for jpeg in jpegs], [one.see(jpeg) for jpeg in jpegs]
    turns: dict[str, Turn] = {
        "large": (one.caption, large),
        "decoding": (decode_reduced, large),
        "small": (one.caption, jpegs),
        "whole": (assamese.caption, jpegs),
        "second": (assamese.caption, sights),
    }
    ms = {name: median(each) for name, each in in_rounds(turns).items()}
    pairs = [[folder_seconds(each, paths) for each in (one, two)] for _ in range(7)]
    return [
        ("a folder, two cores against one", median(alone / both for alone, both in pairs)),
        (
            "12 megapixels, against reduced decoding and a small photo",
            ms["large"] / (ms["decoding"] + ms["small"]),
        ),
        ("a second language, as a share of a whole caption", ms["second"] / ms["whole"]),
    ]


def folder_seconds(captioner: Captioner, paths: Sequence[Path]) -> float:
    began = time.perf_counter()
    list(captioner.caption_many(paths))
    return time.perf_counter() - began


def draw(times: Times, limit: float, path: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots()
    names, medians = ["The limit for fast", *times], [limit, *map(median, times.values())]
    colours = ["0.6", *("#0072b2" if name in TIERS else "#d55e00" for name in times)]
    axes.bar_label(axes.barh(names, medians, color=colours), fmt="%.1f", padding=3)
    axes.set_xlabel("Median milliseconds from JPEG to text, on one thread")
    axes.invert_yaxis()
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def against_peers(paths: Sequence[Path], scratch: Path, before: Path | None, plot: Path | None) -> None:
    jpegs, fast = [path.read_bytes() for path in paths], Captioner.load(tier="fast")
    words = round(fmean(len(result.words) for result in fast.caption_many(jpegs, always=True)))
    manifest = fast.bundle.manifest
    recipe = replace(load_recipe("fast"), encoder=manifest.encoder)
    macs = count_cost(recipe, fast.bundle.vocabulary.size, words, manifest.search.beam)["macs"]["total"]
    folders = {name: scratch / name for name in peers.SYSTEMS}
    for folder in folders.values():
        folder.mkdir()
    peer_graphs.write_ac_lite(folders["AC-Lite at its best"])
    peer_graphs.write_vit_and_gpt2(folders["ViT and GPT-2"], words)

    product = peer_graphs.square_product(SIDE)
    turns: dict[str, Turn] = {name: (load(folders[name]), jpegs) for name, load in peers.SYSTEMS.items()}
    if before:
        turns |= {f"{tier}, before": (earlier_captioner(before, tier, jpegs[0]), jpegs) for tier in TIERS}
    turns["product"] = lambda rows: product(rows=rows), [np.ones((SIDE, SIDE), np.uint8)] * len(jpegs)
    times = in_rounds(turns)
    rate = SIDE**3 / median(times.pop("product"))
    limit = macs / rate

    print(f"{len(paths)} photos, {words} words a caption, VNNI: {torch.cpu._is_vnni_supported()}")
    print(
        f"The limit: {macs / 1e9:.2f} G multiply-accumulates at {rate / 1e6:.0f} G a second, {limit:.1f} ms\n"
    )
    print(
        "| System | Median, ms | 95th percentile | Photos a second | First caption, s | Peak, MB | Size, MB |"
    )
    print("|---" + "|--:" * 6 + "|")
    for name, each in times.items():
        row = f"| {name} | {median(each):.1f} | {quantiles(each, n=20)[-1]:.1f} | {1000 / fmean(each):.1f} |"
        if folder := folders.get(name):
            seconds, peaks = zip(*(first_caption(name, folder, path) for path in paths[:3]), strict=True)
            row += f" {median(seconds):.2f} | {max(peaks):.0f} | {megabytes(name, folder):.0f} |"
        print(row)
    print()
    for tier in TIERS:
        for peer in (name for name in times if name not in TIERS):
            print(f"{tier}, times as fast as {peer}: {median(times[peer]) / median(times[tier]):.2f}")
    print(f"fast, times as slow as the limit: {median(times['fast']) / limit:.2f}")
    if plot:
        draw(times, limit, plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--before", type=Path, metavar="CHECKOUT")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.jpg"))[: arguments.photos]
    if len(paths) < ROUNDS:
        parser.error(f"{arguments.folder}: needs at least {ROUNDS} .jpg files")
    with tempfile.TemporaryDirectory() as scratch:
        against_peers(paths, Path(scratch), arguments.before, arguments.plot)
    for tier in TIERS:
        for name, ratio in workloads(tier, paths):
            print(f"{tier}, {name}: {ratio:.2f}")


if __name__ == "__main__":
    main()
