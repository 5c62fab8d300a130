"""The model card: what a model learned from, how well it does, and where it fails."""

from typing import Any

from pocketcap.bundle.manifest import Manifest
from pocketcap.encoder import EncoderSpec

_METRICS = {
    "bleu1": "BLEU-1",
    "bleu4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "meteor": "METEOR",
    "cider": "CIDEr-D",
}


def model_card(manifest: Manifest) -> str:
    data = manifest.data
    paragraphs = [
        f"# pocketcap model: {manifest.lang}, {manifest.recipe.get('name', 'custom')}",
        f"Describes a photo in one sentence, in the language `{manifest.lang}`. "
        f"{_sight(manifest)} `manifest.json` holds the recipe.",
        "## Data",
        data.get("credit") or "No credit was given for the photos and captions.",
        f"Trained on {data.get('photos')} photos with {data.get('captions')} captions. "
        f"It knows {data.get('words')} words.",
        *_inherited(manifest),
        "## Scores",
        *_scores(manifest.scores),
        "## Limits",
        "- It knows only the subjects and words of its training data, and repeats that data's biases, "
        "such as guessing gender and age from looks.\n"
        "- A fluent caption can be wrong, most often in counts, colours and actions.\n"
        "- It cannot read text, money or medicine, or judge whether a road is safe.",
    ]
    return "\n\n".join(map(str, paragraphs)) + "\n"


def _inherited(manifest: Manifest) -> list[str]:
    parts = []
    if start := manifest.data.get("started_from"):
        parts.append(f"its decoder started from pocketcap's built-in model `{start}`")
    if isinstance(manifest.encoder, EncoderSpec) and manifest.encoder.adapter:
        parts.append(f"its encoder has pocketcap's adapter `{manifest.encoder.adapter}`")
    if not parts:
        return []
    return [
        f"This model inherits Flickr8k's terms, because {' and '.join(parts)}, which learned from Flickr8k's "
        "training photos (Hodosh, Young and Hockenmaier, 2013). They are offered for research and "
        "education, with no licence for redistribution."
    ]


def _sight(manifest: Manifest) -> str:
    encoder, regions = manifest.encoder, manifest.regions
    if regions.source == "files":
        return (
            "The decoder reads precomputed features, so it can be evaluated but cannot caption a new photo."
        )
    if isinstance(encoder, EncoderSpec):
        source = f"frozen features from `{encoder.name}` (Meta AI, Apache-2.0)"
    else:
        source = (
            f"{'fine-tuned' if encoder.fine_tune else 'frozen'} features from `{encoder.backbone}` "
            f"(weights: {encoder.weights}; a copy is in this folder, under its publisher's terms)"
        )
    sights = [f"the whole photo squeezed to {encoder.size} × {encoder.size} pixels"]
    if regions.finds:
        crops = f"up to {regions.count} regions from `{regions.model or regions.source}`"
        sights = [*sights, crops] if regions.grid else [crops]
    return f"The decoder reads {source}, which sees {' and '.join(sights)}."


def _scores(by_split: dict[str, Any]) -> list[str]:
    try:
        rows = [
            f"| {split} | {scores['images']} | {' | '.join(f'{scores[name]:.1f}' for name in _METRICS)} "
            f"| {' to '.join(f'{end:.1f}' for end in scores['intervals']['cider'])} |"
            for split, scores in by_split.items()
        ]
        signatures = [f"- {split}: `{scores['signature']}`" for split, scores in by_split.items()]
    except (KeyError, TypeError, ValueError):
        rows = signatures = []
    if not rows:
        return ["Not scored. Run `pocketcap evaluate`."]
    header = [f"| Split | Photos | {' | '.join(_METRICS.values())} | CIDEr-D, 95% |", "|---" * 8 + "|"]
    return [
        "\n".join(header + rows),
        "Scored with the int8 graphs. The model was chosen on val, so only test is a fair estimate. "
        "METEOR matches exact words only, and reads higher than the METEOR of English captioning papers.",
        "\n".join(signatures),
    ]
