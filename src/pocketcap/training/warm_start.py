"""Start a decoder from a trained one, which already knows what photos show, perhaps in another language."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from pocketcap.bundle import Bundle, open_bundle
from pocketcap.bundle.read import EMBEDDED, MANIFEST
from pocketcap.encoder import EncoderSpec
from pocketcap.errors import PocketcapError
from pocketcap.nn import Decoder
from pocketcap.nn.device import device_of, precision
from pocketcap.text import primary_language
from pocketcap.text.vocabulary import END, UNKNOWN, Vocabulary
from pocketcap.training.corpus import Corpus
from pocketcap.training.export.weights import read_weights
from pocketcap.training.fit.checkpoint import Checkpoint
from pocketcap.training.fit.objectives import sample, start_from_word_counts
from pocketcap.training.job import Job
from pocketcap.training.recipe import Recipe
from pocketcap.training.run import STAGES, Run

_MOST_ALIGNED = 30_000  # photos
_MOST_SAMPLES, _SAMPLES_IN_ALL = 8, 50_000  # captions of each photo, and of all together
_MAX_WORDS, _BATCH = 20, 100
_ROUNDS = 8
_PRIOR = 2.0  # a word that was seen this often is halfway from the mean word to its translations
_NOISE = 0.5  # keeps apart the words that have the same translations

Bag = Mapping[int, float]  # how often a photo's caption has each word, on average


def built_in_start(recipe: Recipe, lang: str) -> Bundle | None:
    """The built-in model of the recipe's encoder and decoder: in `lang` if there is one, or in English."""
    if not (recipe.warm_start and recipe.uses_default_encoder and recipe.decoder["name"] == "two-gru"):
        return None
    with torch.device("meta"):
        width = recipe.new_decoder(1).width
    for wanted in (primary_language(lang), "en"):
        for manifest in sorted(EMBEDDED.glob(f"{wanted}-*/{MANIFEST}")):
            built = (bundle := open_bundle(manifest.parent)).manifest
            if _sees_alike(built.encoder, recipe.encoder) and built.recipe["decoder"]["width"] == width:
                return bundle
    return None


def _sees_alike(one: object, other: object) -> bool:
    """All adapters imitate one teacher, so a decoder that knows one of them can start on another."""
    if isinstance(one, EncoderSpec) and isinstance(other, EncoderSpec) and one.adapter and other.adapter:
        return replace(one, adapter=other.adapter) == other
    return one == other


def captions_known(bundle: Bundle | None, lang: str) -> int:
    """The most captions in `lang` that the model, or one that it went on from, learned from at once."""
    if bundle is None or primary_language(bundle.manifest.lang) != primary_language(lang):
        return 0
    counts = [bundle.manifest.data.get(key) for key in ("captions", "start_captions")]
    return max((count for count in counts if isinstance(count, int)), default=0)


def is_correction(job: Job) -> bool:
    """Whether the captions are so few that the recipe's own schedule would wipe out what the start knows."""
    recipe, count = job.recipe, sum(len(example.captions) for example in job.dataset.train)
    known = captions_known(job.start or built_in_start(recipe, job.lang), job.lang)
    is_ours = recipe.decoder["name"] == "two-gru"  # The rate of SGD suits this decoder.
    return is_ours and recipe.cross_entropy.epochs > 0 and count < recipe.correction.below * known


def read_model(bundle: Bundle, recipe: Recipe) -> Decoder:
    """The bundle's weights, in the recipe's model. A run's checkpoint has them unrounded."""
    model, stage = recipe.new_model(len(bundle.vocabulary)), bundle.manifest.recipe.get("stage")
    paths = [bundle.folder / "checkpoint.safetensors", Run(bundle.folder).checkpoint(str(stage))]
    saved = next((Checkpoint.read(path).best for path in paths if stage in STAGES and path.exists()), None)
    weights, wanted = saved or read_weights(bundle), model.state_dict()
    if bundle.manifest.recipe.get("decoder", {}).get("name") != recipe.decoder["name"] or any(
        name in weights and weights[name].shape != weight.shape for name, weight in wanted.items()
    ):
        raise PocketcapError(
            f"{bundle.folder}: its decoder is not the recipe's, or reads other features. "
            "Leave out --recipe and --set to go on with its own."
        )
    if wanted.keys() - weights.keys():
        raise PocketcapError(f"{bundle.folder}: lacks some weights. Start from the run that made it.")
    model.load_state_dict({name: weights[name] for name in wanted})
    return model.eval()


@torch.no_grad()
def warm_start(model: Decoder, bundle: Bundle, recipe: Recipe, train: Corpus, vocabulary: Vocabulary) -> None:
    """Take over every weight. A word that `bundle` lacks starts as a blend of its likely translations."""
    source = read_model(bundle, recipe).to(device_of(model))
    same = torch.tensor(bundle.vocabulary.encode(vocabulary.words))
    known = same != UNKNOWN
    known[UNKNOWN] = True
    weights = {name: weight.cpu() for name, weight in source.state_dict().items()}
    translating = primary_language(bundle.manifest.lang) != primary_language(train.lang)
    links = torch.zeros(len(vocabulary), len(bundle.vocabulary))
    if not known.all():
        photos = [at for at in torch.randperm(len(train)).tolist() if not train.origins[at].style]
        photos = photos[:_MOST_ALIGNED]
        written = [_bag([vocabulary.encode(words) for words in train.captions[photo]]) for photo in photos]
        links = translations(written, _said(source, train, photos), links.shape)
    links = links[:, UNKNOWN + 1 :]
    for name in by_word(recipe):
        old = weights[name].reshape(len(bundle.vocabulary), -1)
        words = old[UNKNOWN + 1 :]
        rows = (links @ words + _PRIOR * words.mean(0)) / (links.sum(1, keepdim=True) + _PRIOR)
        rows += _NOISE * words.std(0, correction=0).mean() * torch.randn_like(rows)
        rows[known] = old[same[known]]
        weights[name] = rows.reshape(len(vocabulary), *weights[name].shape[1:])
    model.load_state_dict(weights)
    if translating:
        start_from_word_counts(model, train, vocabulary)


def by_word(recipe: Recipe) -> list[str]:
    """The names of the weights that have a row for each word."""
    with torch.device("meta"):
        few, more = (recipe.new_decoder(size).state_dict() for size in (4, 5))
    prefix = "decoder." if recipe.tunes_encoder else ""
    return [prefix + name for name in few if few[name].shape != more[name].shape]


def translations(written: Sequence[Bag], said: Sequence[Bag], shape: Sequence[int]) -> Tensor:
    """IBM Model 1 (Brown et al., 1993): how often each written word stands for each said one."""
    pairs, slots, shares, counts = [], [], [], list[float]()
    for ours, theirs in zip(written, said, strict=True):
        pairs.append((torch.tensor([*ours])[:, None] * shape[1] + torch.tensor([*theirs])).flatten())
        slots.append(torch.arange(len(counts), len(counts) + len(ours)).repeat_interleave(len(theirs)))
        shares.append(torch.tensor([*theirs.values()], dtype=torch.float32).repeat(len(ours)))
        counts += ours.values()
    pair, slot, share = torch.cat(pairs), torch.cat(slots), torch.cat(shares)
    count, links = torch.tensor(counts, dtype=torch.float32), torch.ones(*shape)
    for _ in range(_ROUNDS):
        claims = ((links + 1e-4) / (links + 1e-4).sum(0)).flatten()[pair] * share
        scale = count / (torch.zeros_like(count).index_add_(0, slot, claims) + 1e-9)
        links = torch.zeros(links.numel()).index_add_(0, pair, claims * scale[slot]).view_as(links)
    return links


def _said(source: Decoder, train: Corpus, photos: list[int]) -> list[Bag]:
    """What the trained model says of each photo. Its END takes up the words that translate nothing."""
    count, device = min(_MOST_SAMPLES, -(-_SAMPLES_IN_ALL // len(photos))), device_of(source)
    bags: list[Bag] = []
    for first in range(0, len(photos), _BATCH):
        with precision(device, True):
            tokens = sample(
                source, train.regions(photos[first : first + _BATCH]).to(device), count, _MAX_WORDS
            )
        for captions in tokens.tolist():
            bags.append({word: n for word, n in _bag(captions).items() if word > UNKNOWN} | {END: 1.0})
    return bags


def _bag(captions: Sequence[Sequence[int]]) -> Bag:
    counts = Counter(word for caption in captions for word in caption)
    return {word: count / len(captions) for word, count in counts.items()}
