"""The built-in models score on the everyday test photos what their cards say."""

from pathlib import Path

import pytest

import pocketcap
from pocketcap.bundle import find_bundle
from pocketcap.evaluation.leaks import training_keys

ROOT = Path(__file__).parents[2]
EVERYDAY = ROOT.parent / "shared" / "everyday"


@pytest.mark.slow
@pytest.mark.skipif(not EVERYDAY.is_dir(), reason="needs the everyday photos in ../shared/everyday")
@pytest.mark.parametrize(
    ("lang", "tier", "photos", "floor"),
    [("en", "fast", 600, 83), ("en", "best", 600, 93), ("as", "fast", 400, 73), ("as", "best", 400, 81)],
)
def test_a_built_in_model_reaches_its_floor_and_seldom_invents_a_person(lang, tier, photos, floor):
    captions = EVERYDAY / "captions" / f"{lang}.txt"
    scores = pocketcap.evaluate(
        EVERYDAY / "images", captions, splits=EVERYDAY / "splits", lang=lang, tier=tier
    )
    assert scores.images == photos and scores.cider >= floor and scores.invented.person < 5
    # Another CPU rounds `best`'s int8 features a little differently.
    assert scores.cider == pytest.approx(
        find_bundle(None, lang, tier).manifest.scores["test/coco"]["cider"], abs=2.5
    )


@pytest.mark.parametrize("tier", ["fast", "best"])
@pytest.mark.parametrize(("lang", "word"), [("en", "coffee"), ("as", "কাপ")])
def test_a_built_in_model_knows_a_cup_of_coffee_and_its_own_training_photos(lang, tier, word):
    caption = pocketcap.Captioner.load(lang=lang, tier=tier).caption(ROOT / "samples" / "coffee.jpg")
    assert word in caption.text and caption.status == "ok"
    assert len(training_keys(find_bundle(None, lang, tier))) > 26_000
