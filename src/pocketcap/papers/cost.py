"""Parameters and multiply-accumulates of a recipe, counted on its modules by torch's own counter.

The counter sees convolutions and matrix products. Norms, activations and pooling are left out, as is usual.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from pocketcap.encoder import EncoderSpec
from pocketcap.encoder.adapters import pruned_away
from pocketcap.encoder.backbone import BackboneSpec, for_crops, grid_boxes
from pocketcap.encoder.region_spec import RegionSpec
from pocketcap.encoder.spec import PATCH, WIDTH
from pocketcap.nn.backbones.classifiers import bare_backbone, bare_features
from pocketcap.nn.decoder import repeat_rows
from pocketcap.nn.hub_models import library, load_part
from pocketcap.nn.regions import open_finder
from pocketcap.progress import Progress
from pocketcap.text.vocabulary import UNKNOWN
from pocketcap.training.recipe import BUILT_IN, Recipe, load_recipe

_DINOV2 = "timm/vit_small_patch14_dinov2"  # the default encoder's graph has the same products
_DETR_PANOPTIC = "facebook/detr-resnet-50-panoptic"
# AC-Lite trains these two on ResNet-101, and counts them on their own papers' encoders.
_AS_TABLE_1 = {
    "show-tell": ("googlenet", ["encoder.backbone=torchvision/googlenet"]),
    "show-attend-tell": ("vgg16", ["encoder.backbone=torchvision/vgg16", "encoder.grid=14"]),
}
_PARTS = ("encoder", "refiner", "decoder", "total")


class Count(NamedTuple):
    parameters: int = 0
    macs: int = 0


def recipe_costs(
    names: Sequence[str],
    changes: Sequence[str],
    vocabulary: int | None,
    words: int,
    beam: int | None,
    progress: Progress,
) -> dict[str, dict[str, Any]]:
    """`count_cost` for each named recipe, or for all the built-in ones if none is named."""
    recipes = {}
    for name in names or BUILT_IN:
        recipes[name] = load_recipe(name, changes)
        if not names and name in _AS_TABLE_1:
            encoder, settings = _AS_TABLE_1[name]
            recipes[f"{name}/{encoder}"] = load_recipe(name, [*changes, *settings])
    for name, recipe in recipes.items():
        if recipe.rescore.weight:
            progress.say(f"{name}: its language model is not counted.")
        if recipe.regions.saved:
            progress.say(f"{name}: whatever wrote {recipe.regions.path} is not counted.")
    return {
        name: count_cost(one, vocabulary, words, beam or one.search.beam) for name, one in recipes.items()
    }


def cost_table(counts: dict[str, dict[str, Any]], words: int) -> str:
    width = max(map(len, [*counts, "recipe"]))
    parts = "".join(f"{part:>9}" for part in _PARTS)
    lines = [
        f"{'':{width}}{'':17}{'M parameters':>36}  {f'G multiply-accumulates, {words} words':>36}",
        f"{'recipe':{width}}{'vocabulary':>12}{'beam':>5}{parts}  {parts}",
    ]
    for name, count in counts.items():
        parameters = "".join(f"{count['parameters'][part] / 1e6:9.2f}" for part in _PARTS)
        macs = "".join(f"{count['macs'][part] / 1e9:9.3f}" for part in _PARTS)
        lines.append(f"{name:{width}}{count['vocabulary']:12,}{count['beam']:5}{parameters}  {macs}")
    return "\n".join(lines)


def count_cost(
    recipe: Recipe, vocabulary: int | None = None, words: int = 16, beam: int = 1
) -> dict[str, Any]:
    """For one photo and a caption of `words` words. The encoder includes the finder of its regions."""
    vocabulary = vocabulary or recipe.text.usual_size
    regions, passes, seen = recipe.regions, [], 0
    if regions.has_grid:
        passes.append(_encoder(recipe.encoder))
        seen += len(grid_boxes(recipe.encoder))
    if regions.finds:
        passes += [_encoder(for_crops(recipe.encoder, regions.crop))] * regions.count
    seen += regions.count * (regions.source != "none")
    finder = _finder(regions)
    weights = passes[0].parameters if passes else 0  # every pass has the same ones
    encoder = Count(weights + finder.parameters, sum(each.macs for each in passes) + finder.macs)
    refiner, decoder = _refiner_and_decoder(recipe, vocabulary, seen, words, beam)
    parts = {"encoder": encoder, "refiner": refiner, "decoder": decoder}
    table: dict[str, Any] = {}
    for measure in Count._fields:
        figures = {name: getattr(count, measure) for name, count in parts.items()}
        table[measure] = figures | {"total": sum(figures.values())}
    return table | {"finder": finder._asdict(), "vocabulary": vocabulary, "words": words, "beam": beam}


def _macs(work: Callable[[], object]) -> int:
    # The counter does not see inside the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        work()
    return int(counter.get_total_flops()) // 2


def _parameters(module: nn.Module) -> int:
    return sum(each.numel() for each in module.parameters())


@lru_cache
def _encoder(spec: EncoderSpec | BackboneSpec) -> Count:
    if isinstance(spec, EncoderSpec):
        whole, tokens = _encoder(BackboneSpec(_DINOV2, spec.size)), 1 + (spec.size // PATCH) ** 2
        attended, widened = pruned_away(spec)
        weights = WIDTH * (4 * attended + 2 * widened)
        return Count(
            whole.parameters - weights - 3 * attended - widened,
            whole.macs - tokens * weights - 2 * tokens**2 * attended,
        )
    backbone = bare_backbone(spec)
    return Count(_parameters(backbone), _macs(lambda: bare_features(backbone)))


@lru_cache
def _finder(spec: RegionSpec) -> Count:
    if spec.source == "clusters":
        return _encoder(EncoderSpec(spec.side, spec.mask_side))
    if spec.source not in ("detector", "panoptic"):
        return Count()  # the regions were found elsewhere, if there are any
    if spec.model.startswith("fasterrcnn_"):
        return _faster_rcnn(replace(RegionSpec("detector", spec.model, "random"), size=spec.side))
    transformers = library("transformers", "Counting a Hugging Face model")
    if spec.model == _DETR_PANOPTIC:  # the recipes' own choice is counted without a network
        trunk = transformers.ResNetConfig(out_features=["stage1", "stage2", "stage3", "stage4"])
        config = transformers.DetrConfig(backbone_config=trunk, num_labels=250)
    else:
        config = load_part("AutoConfig", spec.model, spec.source)
    task = "ObjectDetection" if spec.source == "detector" else "UniversalSegmentation"
    with torch.random.fork_rng([]):  # on real tensors, because these models branch on their values
        model = getattr(transformers, f"AutoModelFor{task}").from_config(config)
    model, pixels = model.eval().requires_grad_(False), torch.zeros(1, 3, spec.side, spec.side)
    return Count(_parameters(model), _macs(lambda: model(pixel_values=pixels)))


@lru_cache
def _faster_rcnn(spec: RegionSpec) -> Count:
    """Part by part, because how many boxes it proposes depends on the photo. This counts its limit."""
    with torch.device("meta"):
        model: Any = open_finder(spec, "meta").module
        heads = model.roi_heads

        def detect() -> None:
            maps = list(model.backbone(torch.zeros(1, 3, spec.side, spec.side)).values())
            model.rpn.head(maps)
            pooled = torch.zeros(
                model.rpn.post_nms_top_n(), maps[0].shape[1], *heads.box_roi_pool.output_size
            )
            heads.box_predictor(heads.box_head(pooled))

        return Count(_parameters(model), _macs(detect))


def _refiner_and_decoder(
    recipe: Recipe, vocabulary: int, seen: int, words: int, beam: int
) -> tuple[Count, Count]:
    width = recipe.feature_width
    with torch.device("meta"):
        model = recipe.new_decoder(vocabulary + UNKNOWN + 1).eval()
        photo = torch.zeros(1, seen, width), torch.ones(1, seen, dtype=torch.bool), torch.zeros(1, seen, 4)

        def caption() -> None:
            memory, state = model.start(*photo)
            state = repeat_rows(model.step(torch.zeros(1, dtype=torch.int64), memory, state)[2], beam)
            for _ in range(words):  # the last of these writes the end
                state = model.step(torch.zeros(beam, dtype=torch.int64), memory, state)[2]

        whole, refiner = Count(_parameters(model), _macs(caption)), Count()
        if (part := model.refiner()) is not None:
            refiner = Count(_parameters(part), _macs(lambda: part(*photo)))
    return refiner, Count(whole.parameters - refiner.parameters, whole.macs - refiner.macs)
