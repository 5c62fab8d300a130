"""The embedded models, used as the README uses them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pocketcap import Captioner, ImageError, PocketcapError
from pocketcap.bundle.read import EMBEDDED

SAMPLES = sorted((Path(__file__).parents[2] / "samples").glob("*.jpg"))
MODELS = [(lang, tier) for lang in ("en", "as") for tier in ("fast", "best")]


@pytest.fixture(scope="module")
def fast():
    return Captioner.load(tier="fast", threads=1)


def test_a_path_bytes_an_image_and_an_array_get_the_same_caption(fast):
    path = SAMPLES[0]
    sources = [path, str(path), path.read_bytes(), Image.open(path), np.asarray(Image.open(path))]
    (caption,) = {fast.caption(source).text for source in sources}
    assert caption[0].isupper() and caption.endswith(".") and "<" not in caption


@pytest.mark.parametrize("tier", ["fast", "best"])
def test_a_caption_is_the_same_alone_in_a_batch_and_on_any_number_of_threads(tier):
    photos = [Image.open(path).rotate(angle) for path in SAMPLES for angle in range(0, 30, 6)]
    captioner = Captioner.load(lang="as", tier=tier, threads=1)
    alone = [captioner.caption(photo) for photo in photos]
    assert len({caption.text for caption in alone}) > 1
    for threads in (1, 4):
        captioner = Captioner.load(lang="as", tier=tier, threads=threads)
        assert list(captioner.caption_many(photos[::-1])) == alone[::-1]


def test_an_unreadable_photo_is_an_exception_alone_and_a_row_in_a_batch(fast):
    with pytest.raises(ImageError):
        fast.caption(b"not a picture")
    results = list(fast.caption_many([SAMPLES[0], b"not a picture", "missing.jpg", SAMPLES[0]]))
    assert [result.status == "error" for result in results] == [False, True, True, False]
    assert "missing.jpg" in results[2].message


@pytest.mark.parametrize("options", [{"beam": 0}, {"threads": 0}, {"tier": "slow"}, {"lang": "not a code"}])
def test_a_wrong_option_is_our_own_error(options):
    with pytest.raises(PocketcapError):
        Captioner.load(**options)


def test_captioning_imports_neither_torch_nor_the_hub_client(fast):
    program = "import sys, pocketcap; pocketcap.Captioner.load(tier='fast').caption(sys.argv[1]); "
    program += "print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", program, SAMPLES[0]], text=True).split())
    assert "onnxruntime" in modules and not modules & {"torch", "huggingface_hub", "onnx"}


@pytest.mark.parametrize(("lang", "tier"), MODELS)
def test_an_embedded_model_is_small_and_its_card_tells_its_limits(lang, tier):
    folder = EMBEDDED / f"{lang}-{tier}"
    assert sum(path.stat().st_size for path in folder.iterdir()) <= {"fast": 4e6, "best": 8e6}[tier]
    card = (folder / "README.md").read_text("utf-8")
    assert "people and dogs outdoors" in card and "research and education" in card
    assert ("unchecked by a native speaker" in card) == (lang == "as")


def test_a_second_language_reads_and_encodes_nothing(monkeypatch):
    photo = min((Path(__file__).parents[2] / "samples").glob("*.jpg"))
    english, assamese, best = (
        Captioner.load(lang=lang, tier=tier)
        for lang, tier in (("en", "fast"), ("as", "fast"), ("as", "best"))
    )
    wanted, sight = assamese.caption(photo), english.see(photo)
    assert best.caption(sight) == best.caption(photo)  # another encoder looks again
    monkeypatch.setattr("pocketcap.runtime.captioner.load_pixels", None)
    monkeypatch.setattr(assamese, "_encoder", None)
    assert assamese.caption(sight) == wanted
