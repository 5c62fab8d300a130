"""The models that `evaluate` scores, whatever their regions come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pocketcap.bundle import Bundle, find_bundle
from pocketcap.data.dataset import Example
from pocketcap.data.region_files import RegionFiles
from pocketcap.errors import ImageError, PocketcapError
from pocketcap.evaluation import caption_examples
from pocketcap.progress import Progress
from pocketcap.rescoring import Rescorer, for_search
from pocketcap.runtime.captioner import Captioner, FindRegions, assemble
from pocketcap.runtime.decoder import OnnxDecoder
from pocketcap.text import primary_language, sentence

_SAVED = ("files", "panoptic-files")


def find_bundles(models: Sequence[Path], lang: str | None, tiers: Sequence[str]) -> dict[str, Bundle]:
    """By the name to show for each."""
    if models:
        bundles = {str(model): find_bundle(model, lang, tiers[0] if tiers else None) for model in models}
    else:
        found = [find_bundle(None, lang, tier) for tier in tiers or ["best"]]
        bundles = {bundle.folder.name: bundle for bundle in found}
    if len({primary_language(bundle.manifest.lang) for bundle in bundles.values()}) > 1:
        written = ", ".join(f'{name} writes "{bundle.manifest.lang}"' for name, bundle in bundles.items())
        raise PocketcapError(f"one caption file can score only one language, and {written}.")
    return bundles


def with_features(bundles: dict[str, Bundle], features: Path | None) -> dict[str, Bundle]:
    """The bundles, with those that were trained on saved regions reading them from `features`."""
    saved = {name: bundle for name, bundle in bundles.items() if bundle.manifest.regions.source in _SAVED}
    if features and not saved:
        raise PocketcapError(
            "--features is for a model that was trained on precomputed features or segments."
        )
    for name, bundle in saved.items():
        if features is None:
            raise PocketcapError(
                f"{name}: was trained on the regions in {bundle.manifest.regions.path}. "
                "Name those of these photos with --features."
            )
        regions = replace(bundle.manifest.regions, path=str(features))
        saved[name] = replace(bundle, manifest=replace(bundle.manifest, regions=regions))
    return bundles | saved


@dataclass(frozen=True)
class Runner:
    """How to run each model. It gives a caption for each example, or None for one that it cannot read."""

    encoder: Path | None
    threads: int | None
    beam: int | None
    int8: bool
    device: str
    progress: Progress

    def __call__(
        self, bundle: Bundle, rescorer: Rescorer | None, examples: Sequence[Example]
    ) -> list[str | None]:
        if bundle.manifest.regions.source == "files":
            return self._each(self._from_features(bundle, rescorer), examples)
        if bundle.manifest.regions.source == "panoptic-files":
            return self._each(self._from_segments(bundle, rescorer), examples)
        regions = None
        if bundle.manifest.regions.finds:
            from pocketcap.nn.assembly import FoundRegions

            regions = FoundRegions(bundle, self.encoder, self.device)
        captioner = self._assemble(bundle, rescorer, regions)
        return [caption.text for caption in caption_examples(captioner, examples, self.progress)]

    @property
    def _onnx_device(self) -> str:
        return "cpu" if self.device == "auto" else self.device

    def _assemble(self, bundle: Bundle, rescorer: Rescorer | None, regions: FindRegions | None) -> Captioner:
        captioner = assemble(
            bundle,
            self.encoder,
            threads=self.threads,
            beam=self.beam,
            int8=self.int8,
            regions=regions,
            device=self._onnx_device,
        )
        return captioner.with_rescorer(rescorer) if rescorer else captioner

    def _from_segments(self, bundle: Bundle, rescorer: Rescorer | None) -> Callable[[Example], str | None]:
        from pocketcap.nn.assembly import FoundRegions

        found = FoundRegions(bundle, self.encoder, self.device)
        name = ""  # saved segments go by the photo's name, which a captioner never sees
        captioner = self._assemble(bundle, rescorer, lambda source: found(source, name))

        def describe(example: Example) -> str | None:
            nonlocal name
            name = example.photo.name
            return captioner.caption(example.photo.read(), always=True).text

        return describe

    def _from_features(self, bundle: Bundle, rescorer: Rescorer | None) -> Callable[[Example], str | None]:
        manifest, vocabulary = bundle.manifest, bundle.vocabulary
        files, decoder = (
            RegionFiles(Path(manifest.regions.path)),
            OnnxDecoder.open(bundle, int8=self.int8, device=self._onnx_device),
        )
        if (width := bundle.graph("start.onnx").inputs["features"][-1]) != files.width:
            raise PocketcapError(
                f"{files.path}: its features are {files.width} wide, and the model reads {width}."
            )
        try:
            search = manifest.search if self.beam is None else replace(manifest.search, beam=self.beam)
        except ValueError as error:
            raise PocketcapError(f"{error}.") from error
        rescoring = for_search(rescorer, vocabulary, manifest.lang) if rescorer else None

        def describe(example: Example) -> str:
            features, mask, boxes = files.read(example.photo.name, manifest.regions.count)
            best = decoder.describe(features[None], search, mask[None], boxes[None], rescoring=rescoring)
            return sentence(vocabulary.decode(best.tokens), manifest.lang)

        return describe

    def _each(
        self, describe: Callable[[Example], str | None], examples: Sequence[Example]
    ) -> list[str | None]:
        texts: list[str | None] = []
        for example in examples:
            try:
                texts.append(describe(example))
            except ImageError as error:
                self.progress.say(f"{example.photo.name}: left out: {error}")
                texts.append(None)
            self.progress.advance("captioning", len(texts), len(examples))
        return texts
