import json
from pathlib import Path

import numpy as np
import pytest
import torch

from pocketcap import Captioner
from pocketcap.bundle import find_bundle
from pocketcap.cli.app import build
from pocketcap.training.recipe import load_recipe
from pocketcap.training.sources import grid_regions
from pocketcap.training.validation import describe
from pocketcap.training.warm_start import built_in_start, read_decoder, translations

PHOTO = Path(__file__).parents[2] / "samples" / "photographer.jpg"


@pytest.mark.parametrize(
    ("recipe", "changes", "lang", "start"),
    [
        ("fast", [], "hi", "en-fast"),
        ("best", [], "zh-Hans", "en-best"),
        ("best", [], "as-IN", "as-best"),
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
    regions = grid_regions(torch.tensor(captioner.see(PHOTO)._seen["features"]), bundle.manifest.encoder)
    (best,) = describe(read_decoder(bundle), regions, bundle.vocabulary, bundle.manifest.search)
    assert bundle.vocabulary.decode(best.tokens) == list(captioner.caption(PHOTO).words)


def test_words_that_come_together_are_taken_for_translations():
    random = np.random.default_rng(0)
    said, dictionary = torch.tensor(random.random((200, 10)) < 0.3).float(), random.permutation(10)
    said[:, 0] = 1  # as "a" is in every caption
    assert translations(said[:, dictionary], said).argmax(1).tolist() == dictionary.tolist()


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
        assert "inherits Flickr8k's terms" in card and ("`en-fast`" in card) == (warm == "true")
    assert scores["true"] > 1.25 * scores["false"]
