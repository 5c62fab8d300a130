"""The JavaScript against the Python that it ports."""

import base64
import io
import json
import random
import unicodedata
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pocketcap.bundle.search_options import SearchOptions
from pocketcap.captioning.honesty import UNRECOGNISED
from pocketcap.captioning.search import beam_search
from pocketcap.encoder import open_encoder
from pocketcap.photos import load_pixels
from pocketcap.text import sentence, tokenise
from pocketcap.text.vocabulary import Vocabulary

pytestmark = pytest.mark.slow

SENTENCES = {
    "as": "এটা ক'লা কুকুৰ",
    "mr": "एक कुत्रा",
    "ar": "كلب يجري",
    "ur": "ایک کتا",
    "ur-Latn": "ek kutta",
    "zh-Hans": "2只穿着T恤的DJ",
    "ja": "Tシャツの人々が走っている",
    "th": "หมา 2 ตัววิ่ง",
    "lo": "ໝາແລ່ນ",
    "km": "ឆ្កែរត់",
    "my": "ခွေးပြေးနေသည်",
    "bo": "ཁྱི་ཞིག་རྒྱུག",
    "pa": "ਇੱਕ ਕੁੱਤਾ",
    "or": "କୁକୁର",
    "sat": "ᱥᱮᱛᱟ",
    "mni": "ꯍꯨꯏ ꯑꯃ",
    "am": "ውሻ ይሮጣል",
    "hy": "շունը վազում է",
    "ka": "ძაღლი დარბის",
    "fr": "l'enfant sous l'arc-en-ciel",
    "tr": "iki ışık",
    "de": "ß 𐐨 𠮷",
}


@pytest.fixture(scope="module")
def run(new_shared_phone, site):
    """Give `function` a module of the page, and each case."""
    phone = new_shared_phone(site)
    phone.page.goto(f"{phone.address}latest.json")

    def each(module, function, cases):
        script = f"""async (cases) => {{
          const load = (name) => import(`./{phone.app}${{name}}`);
          const [module, results] = [await load("{module}"), []];
          const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
          const text = (array) =>
            btoa(Array.from(new Uint8Array(array.buffer), (byte) => String.fromCharCode(byte)).join(""));
          for (const one of JSON.parse(cases)) results.push(await ({function})(module, ...one));
          return JSON.stringify(results);
        }}"""
        return json.loads(phone.page.evaluate(script, json.dumps(cases)))

    return each


def packed(data):
    return base64.b64encode(data).decode()


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def read_by_page(run, files, size=98):
    script = (
        "async ({ readPhoto }, file, size) => text((await readPhoto(new Blob([bytes(file)]), size)).pixels)"
    )
    texts = run("model/photo.js", script, [[packed(file), size] for file in files])
    return [np.frombuffer(base64.b64decode(text), np.uint8).reshape(size, size, 3) for text in texts]


def distance(one, other):
    return np.abs(one.astype(int) - other).mean()


def test_resizing_gives_pillows_pixels_exactly(run):
    noise = np.random.default_rng(0)
    shapes = [(1, 1), (3, 500), (97, 99), (98, 98), (98, 300), (224, 224), (375, 500), (700, 41)]
    files = [saved(Image.fromarray(noise.integers(0, 256, (*shape, 3), np.uint8)), "PNG") for shape in shapes]
    for size in (98, 224):
        for file, pixels in zip(files, read_by_page(run, files, size), strict=True):
            np.testing.assert_array_equal(pixels, load_pixels(file, size))


@pytest.mark.parametrize("shape", [(300, 200), (1203, 901)], ids=["decoded whole", "decoded at half size"])
def test_a_jpeg_gives_pythons_pixels_in_every_exif_orientation(run, photo, shape):
    grey, files = Image.open(photo).convert("L").resize(shape), []
    image = Image.merge("RGB", [grey, grey.rotate(30), grey.rotate(200)])
    for orientation in range(1, 9):
        (exif := Image.Exif())[0x0112] = orientation
        files.append(saved(image, "JPEG", exif=exif))
    upright = [load_pixels(file, 98) for file in files]
    assert min(distance(upright[0], turned) for turned in upright[1:]) > 10
    assert max(map(distance, read_by_page(run, files), upright)) < 0.01


def test_other_kinds_of_picture_are_read_as_python_reads_them(run, photo):
    image = Image.open(photo).convert("RGB").resize((1200, 900))
    clear = Image.merge("RGBA", [*image.split(), Image.linear_gradient("L").resize(image.size)])
    files = [saved(clear, "PNG", compress_level=1), saved(image, "WEBP"), saved(image.convert("L"), "JPEG")]
    files += [saved(image, "JPEG", progressive=True), saved(image.convert("CMYK"), "JPEG")]
    for file, pixels in zip(files, read_by_page(run, files), strict=True):
        assert distance(pixels, load_pixels(file, 98)) < 1


def test_search_finds_pythons_captions_even_among_ties(run):
    chance, cases, expected = np.random.default_rng(0), [], []
    for number in range(300):
        size = int(chance.integers(4, 10))
        # The next word depends on the last two. Odd cases are coarse, and so full of ties.
        table = np.log(chance.dirichlet(np.ones(size), (size, size))).astype(np.float32)
        table = table.round() if number % 2 else table
        endings = chance.choice(range(3, size), chance.integers(1, size - 2), replace=False).tolist()
        vocabulary = Vocabulary(("<pad>", "<end>", "<unknown>", *"abcdef")[:size], tuple(endings))
        beam, power = int(chance.integers(1, 6)), chance.choice([0, 0.7, 2]).item()
        options = SearchOptions(beam, power, number % 7 + 1, no_repeat=number % 5)

        def step(words, state, table=table):
            return table[state[0], words], np.stack([state[0], words], 1).astype(np.float32), [words]

        (best,) = beam_search(step, [np.array([0])], vocabulary, options)
        expected.append([list(best.tokens), list(best.log_probs), best.attention.tolist()])
        cases.append([table.tolist(), endings, asdict(options)])
    script = """async ({ beamSearch }, table, endings, options) => {
      let state = [0];
      const step = (words, parents) => {
        const pairs = words.map((word, row) => [state[parents[row]], word]);
        state = words;
        return { logProbs: pairs.flatMap(([before, word]) => table[before][word]), attention: pairs.flat() };
      };
      const { tokens, logProbs, attention } = await beamSearch(step, endings, options);
      return [tokens, logProbs, attention];
    }"""
    assert run("model/search.js", script, cases) == expected


def test_words_are_joined_as_in_python(run):
    cases = [(tokenise(text, lang), lang) for lang, text in SENTENCES.items()]
    chance, pool = random.Random(0), [word for words, _ in cases for word in words]
    cases += [(chance.sample(pool, chance.randint(0, 4)), chance.choice([*SENTENCES])) for _ in range(2000)]
    # Left out: letters newer than Unicode 3.2, and those whose capital is several characters, such as ǰ.
    # ƛ and ɤ got capitals in Unicode 16, which a browser may know before Python does.
    letters = [x for x in map(chr, range(0x2000)) if x not in "ƛɤ"]
    small = [x for x in letters if unicodedata.ucd_3_2_0.category(x) == "Ll" and len(x.upper()) == 1]
    cases += [(tokenise(f"{letter}a", lang), lang) for letter in small for lang in ("und", "tr")]
    script = """({ sentence, wordsOf }, words, lang) => wordsOf(sentence(words, lang), words)"""
    for (words, lang), pieces in zip(cases, run("model/sentence.js", script, cases), strict=True):
        assert "".join(pieces) == sentence(words, lang)
        assert all(
            p.upper().startswith(w.upper()) or lang == "tr" for p, w in zip(pieces, words, strict=True)
        )


def test_speech_is_respelled_as_in_python(run):
    cases = json.loads((Path(__file__).parents[2] / "speech" / "respelling.json").read_text())
    script = "({ respell }, text, voice) => respell(text, voice)"
    spoken = run("speech/respell.js", script, [[case["text"], case["voice"]] for case in cases])
    assert spoken == [case["spoken"] for case in cases]


def with_model(run, body, cases):
    """The model's own worker is given each array of pixels as a camera's frame, which it need not resize."""
    script = f"""async ({{ Remote }}, pixels, size) => {{
      if (!window.remote) {{
        const {{ loadSite, APP, HOME }} = await load("download/store.js");
        window.remote = new Remote(`${{HOME}}${{APP}}model/worker.js`);
        await remote.call("open", (await loadSite(() => {{}})).files, 1, "as");
      }}
      const gist = await remote.call("glance", new ImageData(new Uint8ClampedArray(bytes(pixels)), size));
      return {body};
    }}"""
    frames = [Image.fromarray(pixels).convert("RGBA") for pixels in cases]
    return run("remote.js", script, [[packed(frame.tobytes()), frame.width] for frame in frames])


def test_the_encoder_nearly_always_gives_the_same_bits_as_in_python(run, captioners, photo):
    spec = captioners["en"].bundle.manifest.encoder
    cases = [load_pixels(Image.open(photo).rotate(9 * turn), spec.size) for turn in range(40)]
    encoder = open_encoder(spec)
    features = [packed(encoder(pixels=pixels)["features"][0, 0].tobytes()) for pixels in cases]
    same = [*map(str.__eq__, with_model(run, "text(gist)", cases), features)]
    assert np.mean(same) >= 0.9  # GELU's last digit flips a rounding in one or two pictures of a hundred.


def test_captions_and_verdicts_agree_with_python(run, captioners, flickr8k):
    names = (flickr8k / "splits" / "val.txt").read_text().split()[:30]
    cases = [load_pixels(flickr8k / "images" / name, captioners["en"].size) for name in names]
    answers = with_model(
        run, "[await remote.call('caption', 'as'), await remote.call('caption', 'en')]", cases
    )
    agree = []
    for pixels, both in zip(cases, answers, strict=True):
        for theirs in both:
            ours = captioners[theirs["lang"]].caption(pixels, always=theirs["verdict"] != UNRECOGNISED)
            is_close = abs(ours.confidence - theirs["confidence"]) < 0.02
            agree.append(is_close and (ours.text, ours.reason or "ok") == (theirs["text"], theirs["verdict"]))
    assert np.mean(agree) >= 0.95
