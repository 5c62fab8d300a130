"""The embedded models score on Flickr8k's test photos what their cards say."""

import json

import pytest

from pocketcap.bundle import find_bundle
from pocketcap.cli.app import build


@pytest.mark.parametrize(
    ("lang", "tier", "photos", "floor"),
    [("en", "fast", 1000, 71), ("en", "best", 1000, 80), ("as", "fast", 500, 70), ("as", "best", 500, 81)],
)
def test_an_embedded_model_reaches_its_floor(flickr8k, capsys, lang, tier, photos, floor):
    data = [flickr8k / "images", flickr8k / "captions" / f"{lang}.txt", "--splits", flickr8k / "splits"]
    arguments = ["evaluate", *map(str, data), "--split", "test", "--lang", lang, "--tier", tier, "--json"]
    build(arguments)(arguments, standalone_mode=False)
    scores = json.loads(capsys.readouterr().out)
    assert scores["images"] == photos and scores["cider"] >= floor
    # Another CPU rounds `best`'s int8 features a little differently.
    assert scores["cider"] == pytest.approx(
        find_bundle(None, lang, tier).manifest.scores["test"]["cider"], abs=2.5
    )
