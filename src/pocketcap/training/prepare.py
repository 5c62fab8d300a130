"""From a job's photos and captions to what a decoder learns from."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from pocketcap.bundle.search_options import MAX_WORDS, SearchOptions
from pocketcap.captioning.search import repeats
from pocketcap.encoder import cache_folder
from pocketcap.encoder.backbone import BackboneSpec, for_crops
from pocketcap.errors import ImageError, PocketcapError
from pocketcap.nn.device import pick_device
from pocketcap.text import primary_language
from pocketcap.text.vocabulary import UNKNOWN, Vocabulary
from pocketcap.training.corpus import Corpus, spread
from pocketcap.training.features.cache import FeatureCache
from pocketcap.training.features.embedders import open_embedder
from pocketcap.training.features.extraction import Keyed, decoded, fill_cache, make_room, store
from pocketcap.training.features.region_cache import find_regions
from pocketcap.training.features.rough_copies import copy_key
from pocketcap.training.features.sources import (
    CROP_EXTRAS,
    Crops,
    Grids,
    Joined,
    Photos,
    Precomputed,
    Source,
    crop_rows,
)
from pocketcap.training.job import Job, TrainingData
from pocketcap.training.paraphrase import augment
from pocketcap.training.recipe import Text
from pocketcap.training.warm_start import built_in_start

_MOST_VAL = 2000  # photos; each is captioned after every epoch
_MOST_REPEATING = 0.1  # the share of training captions that `search.no_repeat` may rule out


def require_photos(train: int, val: int) -> None:
    if not (train and val):
        raise PocketcapError(
            f"{'val' if train else 'train'} has no readable photo with a caption. "
            "Training needs at least one in train and one in val."
        )


def prepare(job: Job, train: Keyed, val: Keyed, test: Keyed) -> TrainingData:
    recipe, val = job.recipe, [val[at] for at in spread(len(val), _MOST_VAL)]
    # The default encoder's test score comes from the finished bundle, as a user would get it.
    test = [] if recipe.uses_default_encoder else test
    source = _open_together(job, train + val + test)
    captions = job.group.from_leader(lambda: _augmented(job, train))
    train = [(key, replace(one, captions=texts)) for (key, one), texts in zip(train, captions, strict=True)]
    learned, held_out, tested = (
        Corpus.gather(keyed, job.lang, source, job.tokeniser) for keyed in (train, val, test)
    )
    require_photos(len(learned.without_styles()), len(held_out))
    if len(set(job.group.all_do(lambda: len(learned)))) > 1:
        raise PocketcapError("some training photos can be read on one machine, and not on another.")
    if recipe.rough_copies:
        learned = replace(learned, copied=cache_rough_copies(job, learned))
    vocabulary, start = _vocabulary(learned, recipe.text), job.start or built_in_start(recipe, job.lang)
    is_own_language = start and primary_language(start.manifest.lang) == primary_language(job.lang)
    if start and is_own_language and (job.start or job.corrects):
        vocabulary = start.vocabulary.with_words_of(vocabulary)
    return TrainingData(learned, held_out, vocabulary, tested, start)


def cache_rough_copies(job: Job, train: Corpus) -> frozenset[bytes]:
    """Cache the rough copies. A photo's key decides whether it has one, so other photos change nothing."""
    assert isinstance(train.source, Grids)
    keyed = [(key, example) for key, example in train.keyed if key[0] < 256 * job.recipe.rough_copies]
    embedder = open_embedder(job.recipe.encoder, job.encoder_folder, job.threads, pick_device(job.device))
    fill_cache(train.source.cache, keyed, embedder, job.threads, job.progress, rough=True)
    return frozenset(key for key, _ in keyed if copy_key(key) in train.source.cache)


def _open_together(job: Job, keyed: Keyed) -> Source:
    """The processes of a machine first fill its cache with a share of the photos each."""
    group = job.group
    if group.size > 1:
        own = keyed[group.local_rank :: group.local_size]
        group.all_do(lambda: bool(own and group.local_size > 1 and open_source(job, own)))
    return open_source(job, keyed)


def _augmented(job: Job, train: Keyed) -> list[tuple[str, ...]]:
    examples, folder = [example for _, example in train], job.cache_dir or cache_folder()
    device = str(pick_device(job.device))
    augmented = augment(examples, job.recipe.paraphrase, job.lang, folder, job.progress, device)
    return [example.captions for example in augmented]


def with_room_for_captions(job: Job, train: Corpus) -> Job:
    """Loosen the search's limits to fit what people wrote: Thai has a token for each letter."""
    search, written = (
        job.recipe.search,
        [words for captions in train.without_styles().captions for words in captions],
    )
    needed = min(int(np.percentile(list(map(len, written)), 99, method="higher")), MAX_WORDS)
    if search.max_words == SearchOptions().max_words and needed > search.max_words:
        job.progress.say(f"The captions are long, so search.max_words is {needed}.")
        search = replace(search, max_words=needed)
    phrase = search.no_repeat
    while 0 < phrase < MAX_WORDS and fmean(repeats(words, phrase) for words in written) > _MOST_REPEATING:
        phrase += 1
    if phrase > search.no_repeat:
        job.progress.say(f"The captions repeat short phrases, so search.no_repeat is {phrase}.")
    return replace(job, recipe=replace(job.recipe, search=replace(search, no_repeat=phrase)))


def _vocabulary(corpus: Corpus, text: Text) -> Vocabulary:
    captions = [words for captions in corpus.captions for words in captions]
    whole = Vocabulary.learn(captions, text.min_count, text.max_unknown)
    if not text.max_size:
        return whole
    words = whole.words[: UNKNOWN + 1 + text.max_size]
    endings = [at for at in whole.endings if at < len(words)] or range(UNKNOWN + 1, len(words))
    return Vocabulary(words, tuple(endings))


def open_source(job: Job, keyed: Keyed) -> Source:
    """The regions of these photos under the job's recipe. What is not cached yet is computed now."""
    encoder, regions = job.recipe.encoder, job.recipe.regions
    if regions.source == "files":
        return _precomputed(job, keyed)
    if isinstance(encoder, BackboneSpec) and encoder.fine_tune:
        return _photos(job, keyed, encoder)
    if not regions.finds:
        return _grids(job, keyed)
    return Joined(_grids(job, keyed), _crops(job, keyed)) if regions.grid else _crops(job, keyed)


def _cache(job: Job, key: str, shape: tuple[int, int]) -> FeatureCache:
    return FeatureCache((job.cache_dir or cache_folder() / "features") / key, shape)


def _grids(job: Job, keyed: Keyed) -> Grids:
    embedder = open_embedder(job.recipe.encoder, job.encoder_folder, job.threads, pick_device(job.device))
    cache = _cache(job, embedder.key, embedder.shape)
    fill_cache(cache, keyed, embedder, job.threads, job.progress)
    return Grids(cache, job.recipe.encoder)


def _crops(job: Job, keyed: Keyed) -> Crops:
    spec, device = job.recipe.regions, pick_device(job.device)
    embedder = open_embedder(
        for_crops(job.recipe.encoder, spec.crop), job.encoder_folder, job.threads, device
    )
    cache = _cache(job, f"{embedder.key}-{spec.finder_key}", (spec.count, embedder.shape[1] + CROP_EXTRAS))
    missing = make_room(cache, keyed, job.progress)
    wanted = [(key, example) for key, example in keyed if key in missing]
    found = find_regions(spec, wanted, job.cache_dir or cache_folder(), job.progress, str(device))
    missing = {key: photo for key, photo in missing.items() if key in found}
    store(cache, missing, crop_rows(missing, found, spec, embedder), job.progress)
    return Crops(cache)


def _precomputed(job: Job, keyed: Keyed) -> Precomputed:
    spec = job.recipe.regions
    files = job.recipe.region_files
    if job.recipe.decoder["name"] == "object-relation" and not files.has_boxes:
        raise PocketcapError(f"{spec.path}: holds no boxes, and object-relation needs them.")
    lacking = [example.photo.name for _, example in keyed if example.photo.name not in files]
    if len(lacking) == len(keyed):
        raise PocketcapError(f'{spec.path}: has features for none of the photos, such as "{lacking[0]}".')
    if lacking:
        job.progress.say(
            f'{spec.path}: no features for {len(lacking):,} photos, such as "{lacking[0]}": left out'
        )
    return Precomputed(files, spec.count)


def _photos(job: Job, keyed: Keyed, spec: BackboneSpec) -> Photos:
    readable = set()
    pictures = decoded((example.photo for _, example in keyed), spec.size, job.threads)
    for done, ((key, example), picture) in enumerate(zip(keyed, pictures, strict=True), 1):
        if isinstance(picture, ImageError):
            job.progress.say(f"{example.photo.name}: left out: {picture}")
        else:
            readable.add(key)
        job.progress.advance("checking photos", done, len(keyed))
    return Photos(frozenset(readable), spec)
