"""Whether a model names everyday things, invents people, and knows when it is wrong. See docs/models.md.

python benchmarks/everyday.py EVERYDAY --split val --tier fast --lang en

EVERYDAY holds images/, splits/, captions/, objects/ and person-words.tsv. The words that name each object
are English, so another language's captions are matched to them through the built-in lists of things.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import fmean

from PIL import Image, ImageEnhance, ImageFilter

from pocketcap import Captioner
from pocketcap.captioning.honesty import REFUSALS
from pocketcap.metrics import score_captions
from pocketcap.metrics.things import PERSON, things_for
from pocketcap.text import tokenise


def _middle(photo):
    width, height = photo.size
    return photo.crop((width // 6, height // 6, width - width // 6, height - height // 6))


CHANGES = {
    "turned a quarter": lambda photo: photo.transpose(Image.Transpose.ROTATE_90),
    "cropped to two thirds": _middle,
    "dimmed and blurred": lambda photo: ImageEnhance.Brightness(
        photo.filter(ImageFilter.GaussianBlur(2))
    ).enhance(0.4),
}


def rows(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def references(everyday, lang, split, prefix="COCO_"):
    wanted, by_photo = set((everyday / "splits" / f"{split}.txt").read_text().split()), {}
    for key, text in rows(everyday / "captions" / f"{lang}.txt"):
        if (name := key.partition("#")[0]) in wanted and name.startswith(prefix):
            by_photo.setdefault(name, []).append(text)
    return by_photo


def names(caption, words):
    if caption.lang != "en":
        kinds = things_for("en").supported([[word] for word in words])
        return bool(kinds & things_for(caption.lang).supported([caption.words]))
    return any(word + ending in caption.words for word in words for ending in ("", "s", "es"))


def statuses(captions):
    counts = Counter("refused" if each.reason in REFUSALS else each.status for each in captions)
    return ", ".join(
        f"{status} {counts[status] / len(captions):.1%}" for status in ("ok", "unsure", "refused")
    )


def report_scenes(captioner, everyday, split):
    english, own = references(everyday, "en", split), references(everyday, captioner.lang, split)
    captions = list(captioner.caption_many([everyday / "images" / name for name in english], always=True))
    said = dict(zip(english, captions, strict=True))
    scores = score_captions([said[name].text for name in own], list(own.values()), captioner.lang).as_dict()
    low, high = scores["intervals"]["cider"]
    print(f"{len(own)} COCO photos: CIDEr-D {scores['cider']:.1f} ({low:.1f} to {high:.1f})")
    people = {kind: set(words.split()) for kind, words in rows(everyday / "person-words.tsv")}
    empty = [
        said[name]
        for name, texts in english.items()
        if not people["reference"] & set(tokenise(" ".join(texts), "en"))
    ]
    if captioner.lang == "en":
        invented = [bool(people["caption"] & set(each.words)) for each in empty]
    else:
        invented = [PERSON in things_for(captioner.lang).named(each.words) for each in empty]
    print(f"  a person invented in {sum(invented)} of {len(empty)} with nobody: {fmean(invented):.1%}")
    print(f"  {statuses(captions)}")
    return said


def report_objects(captioner, everyday, split, changes):
    objects = {name: words.split() for name, words in rows(everyday / "objects" / f"{split}.tsv")}
    photos = [Image.open(everyday / "objects" / split / name).convert("RGB") for name in objects]
    captions = list(captioner.caption_many(photos, always=True))
    right = list(map(names, captions, objects.values()))
    sure = [named for named, caption in zip(right, captions, strict=True) if caption.status == "ok"]
    print(f"{len(photos)} objects: named {fmean(right):.1%}, and of those marked ok {fmean(sure or [0]):.1%}")
    print(f"  {statuses(captions)}")
    for title, change in changes.items():
        changed = list(captioner.caption_many(map(change, photos), always=True))
        named = fmean(map(names, changed, objects.values()))
        print(f"  {title}: named {named:.1%}, which keeps {named / fmean(right):.0%}; {statuses(changed)}")
    return dict(zip(objects, captions, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("--split", choices=("val", "test"), default="val")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--lang")
    parser.add_argument("--tier")
    parser.add_argument("--unchanged", action="store_true", help="skip the turned, cropped and dimmed copies")
    parser.add_argument("--captions", type=Path, help="write every caption to this JSON file")
    args = parser.parse_args()
    captioner = Captioner.load(args.model, lang=args.lang, tier=args.tier)
    said = report_scenes(captioner, args.everyday, args.split)
    said |= report_objects(captioner, args.everyday, args.split, {} if args.unchanged else CHANGES)
    if args.captions:
        table = {name: caption.row(name) for name, caption in said.items()}
        args.captions.write_text(json.dumps(table, ensure_ascii=False, indent=1), "utf-8")


if __name__ == "__main__":
    main()
