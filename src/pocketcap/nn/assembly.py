"""A captioner for any bundle, also one whose regions a torch model must find."""

from pathlib import Path
from threading import Lock

import numpy as np

from pocketcap.bundle import Bundle
from pocketcap.bundle.read import CROPS
from pocketcap.encoder import open_encoder
from pocketcap.encoder.backbone import for_crops
from pocketcap.images import ImageSource, Pixels
from pocketcap.nn.device import pick_device
from pocketcap.nn.regions import encode_regions, open_finder
from pocketcap.runtime.captioner import Captioner, Seen, assemble
from pocketcap.search import Floats


class FoundRegions:
    def __init__(self, bundle: Bundle, encoder_folder: Path | None, device: str) -> None:
        self._spec = spec = bundle.manifest.regions
        self._finder, self._lock = open_finder(spec, str(pick_device(device))), Lock()
        self._graph = (
            bundle.graph(CROPS)
            if CROPS in bundle
            else open_encoder(for_crops(bundle.manifest.encoder, spec.crop), encoder_folder)
        )

    def __call__(self, source: ImageSource, name: str = "") -> Seen:
        with self._lock:  # torch spreads one photo over the cores itself
            found = self._finder(source, name)
        padded = encode_regions(source, found, self._spec, self._embed)
        seen: Seen = {key: part[None] for key, part in padded._asdict().items()}
        return seen if found.masks is None else seen | {"segments": found.masks}

    def _embed(self, crops: Pixels) -> Floats:
        return np.stack([self._graph(pixels=crop)["features"][0, -1] for crop in crops])


def assemble_any(
    bundle: Bundle,
    encoder_folder: Path | None = None,
    *,
    threads: int | None = None,
    beam: int | None = None,
    int8: bool = True,
    device: str = "cpu",
) -> Captioner:
    finds_on = "auto" if device == "cpu" else device
    regions = FoundRegions(bundle, encoder_folder, finds_on) if bundle.manifest.regions.finds else None
    return assemble(
        bundle, encoder_folder, threads=threads, beam=beam, int8=int8, regions=regions, device=device
    )
