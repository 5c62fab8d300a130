import json
from pathlib import Path

import numpy as np
import pytest
import torch

from pocketcap import Captioner
from pocketcap.bundle import find_bundle, open_bundle
from pocketcap.cli.app import build
from pocketcap.encoder import open_encoder
from pocketcap.photos import load_pixels
from pocketcap.text import sentence
from pocketcap.training.export.weights import read_weights
from pocketcap.training.features.sources import grid_regions
from pocketcap.training.fit.checkpoint import Checkpoint
from pocketcap.training.fit.validation import describe
from pocketcap.training.recipe import load_recipe
from pocketcap.training.warm_start import built_in_start, read_model, translations

PHOTO = Path(__file__).parents[2] / "samples" / "photographer.jpg"


@pytest.mark.parametrize(
    ("recipe", "changes", "lang", "start"),
    [
        ("fast", [], "hi", "en-fast"),
        ("best", [], "zh-Hans", "en-best"),
        ("best", [], "as-IN", "as-best"),
        ("fast", ["encoder.adapter=db645b4f656debe5"], "hi", "en-fast"),
        ("fast", ["encoder.adapter="], "hi", None),
        ("fast", ["warm_start=false"], "hi", None),
        ("fast", ["decoder.width=128"], "hi", None),
        ("best", ["encoder.grid=4"], "hi", None),
        ("quick", [], "en", None),
        ("ac-lite", ["warm_start=true"], "en", None),
    ],
)
def test_only_a_built_in_model_of_the_same_shape_is_started_from(recipe, changes, lang, start):
    bundle = built_in_start(load_recipe(recipe, changes), lang)
    assert (bundle and bundle.folder.name) == start


def test_the_weights_read_from_the_graphs_give_the_graphs_caption():
    bundle, captioner = find_bundle(None, "en", "fast"), Captioner.load(tier="fast")
    features = open_encoder(bundle.manifest.encoder)(pixels=load_pixels(PHOTO, captioner.size))["features"]
    regions = grid_regions(torch.tensor(features), bundle.manifest.encoder)
    model = read_model(bundle, load_recipe("fast"))
    (best,) = describe(model, regions, bundle.vocabulary, bundle.manifest.search)
    caption = captioner.caption(PHOTO)
    assert sentence(bundle.vocabulary.decode(best.tokens), "en") in (caption.text, *caption.alternatives)


@pytest.mark.parametrize("stored", [False, True])
def test_the_graphs_give_back_every_weight_of_the_checkpoint(tiny_run, stored):
    stage = (Path(__file__).parents[1] / "formats" / "1" / "run" if stored else tiny_run) / "stages"
    wanted = Checkpoint.read(stage / "cross-entropy" / "checkpoint.safetensors").best
    if stored:  # The run's own model is that of its interrupted second stage, or of its first.
        bundle = open_bundle(stage.parent)
        name = bundle.manifest.recipe["stage"].partition(",")[0]
        wanted = Checkpoint.read(stage / name / "checkpoint.safetensors").best
    else:
        bundle = open_bundle(stage / "cross-entropy")
    found = read_weights(bundle)
    for name, weight in wanted.items():
        torch.testing.assert_close(found[name], weight, rtol=0, atol=weight.abs().max().item() / 100)


def test_words_that_come_together_are_taken_for_translations():
    random = np.random.default_rng(0)
    dictionary = random.permutation(10).tolist()
    said = [{0: 1.0} | dict.fromkeys(random.integers(1, 10, 3).tolist(), 1.0) for _ in range(200)]
    written = [{dictionary.index(word): count for word, count in bag.items()} for bag in said]
    assert translations(written, said, (10, 10)).argmax(1).tolist() == dictionary


@pytest.mark.slow
def test_a_few_hindi_captions_go_further_from_the_built_in_model_and_the_card_says_so(flickr8k, tmp_path):
    names = (flickr8k / "splits" / "val.txt").read_text().split()
    (splits := tmp_path / "splits").mkdir()
    for split, part in {"train": names[:150], "val": names[150:250]}.items():
        (splits / f"{split}.txt").write_text("\n".join(part))
    scores = {}
    for warm in ("true", "false"):
        data = [flickr8k / "images", flickr8k / "captions" / "hi.txt", "--splits", splits]
        options = ["--lang", "hi", "--recipe", "fast", "--threads", "1"]
        options += ["--out", tmp_path / warm, "--cache-dir", tmp_path / "cache"]
        changes = [f"warm_start={warm}", "cross_entropy.epochs=2", "self_critical.epochs=0"]
        arguments = ["train", *map(str, data + options), *(f"--set={change}" for change in changes)]
        build(arguments)(arguments, standalone_mode=False)
        scores[warm] = json.loads((tmp_path / warm / "manifest.json").read_bytes())["scores"]["val"]["cider"]
        card = (tmp_path / warm / "README.md").read_text("utf-8")
        assert "inherits the terms" in card and "Hodosh" in card and ("`en-fast`" in card) == (warm == "true")
    assert scores["true"] > 1.25 * scores["false"]
