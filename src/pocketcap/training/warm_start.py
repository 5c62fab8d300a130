"""Start a decoder from a built-in one, which already knows what photos show, in another language."""

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

from pocketcap.bundle import Bundle, open_bundle
from pocketcap.bundle.read import EMBEDDED, MANIFEST
from pocketcap.encoder.graph import Floats
from pocketcap.nn import Decoder
from pocketcap.nn.device import device_of
from pocketcap.nn.two_gru import TwoGru
from pocketcap.runtime.decoder import graph_names
from pocketcap.text import primary_language
from pocketcap.training.corpus import Corpus
from pocketcap.training.objectives import sample, start_from_word_counts
from pocketcap.training.recipe import Recipe
from pocketcap.vocabulary import END, PAD, UNKNOWN, Vocabulary

# A graph keeps the names of its vectors, but not of its matrices. It multiplies by them in this order.
_MATRICES = (
    *("to_pooled", "to_values", "to_keys", "pooled_gates"),
    *("word_gates", "speaking_gates", "attention_gru.recur"),
    *("language_gates", "language_gru.recur", "to_output", "embed"),
)
_MOST_ALIGNED = 2000  # photos
_SAMPLES, _MAX_WORDS, _BATCH = 8, 20, 50
_ROUNDS = 8
_PRIOR = 2.0  # a word that was seen this often is halfway from the mean word to its translations
_NOISE = 0.5  # keeps apart the words that have the same translations


def built_in_start(recipe: Recipe, lang: str) -> Bundle | None:
    """The built-in model of the recipe's encoder and decoder: in `lang` if there is one, or in English."""
    if not (recipe.warm_start and recipe.uses_default_encoder and recipe.decoder["name"] == "two-gru"):
        return None
    with torch.device("meta"):
        width = recipe.new_decoder(1).width
    for wanted in (primary_language(lang), "en"):
        for manifest in sorted(EMBEDDED.glob(f"{wanted}-*/{MANIFEST}")):
            built = (bundle := open_bundle(manifest.parent)).manifest
            if built.encoder == recipe.encoder and built.recipe["decoder"]["width"] == width:
                return bundle
    return None


def read_decoder(bundle: Bundle) -> TwoGru:
    """The weights as its int8 graphs hold them."""
    weights: dict[str, Floats] = {}
    matrices: list[Floats] = []
    for name in graph_names(int8=True):
        graph = onnx.load_from_string(bundle.read(name)).graph
        arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        weights |= {key.removeprefix("model."): arrays[key] for key in arrays if key.startswith("model.")}
        products = (node.input for node in graph.node if node.op_type == "DynamicQuantizeMatMul")
        matrices += [np.transpose(arrays[inputs[1]] * arrays[inputs[2]]) for inputs in products]
    weights |= {f"{name}.weight": matrix for name, matrix in zip(_MATRICES, matrices, strict=True)}
    (words, width), features = weights["embed.weight"].shape, len(weights["norm.weight"])
    model = TwoGru(features, words, width)
    model.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    return model.eval()


@torch.no_grad()
def warm_start(model: Decoder, bundle: Bundle, train: Corpus, vocabulary: Vocabulary) -> None:
    """Take over every weight. A word that `bundle` lacks starts as a blend of its likely translations."""
    source = read_decoder(bundle).to(device_of(model))
    known = source.embed.weight[UNKNOWN + 1 :].cpu()
    photos = torch.randperm(len(train))[:_MOST_ALIGNED].tolist()
    said, written = _said(source, train, photos), _written(train, vocabulary, photos)
    links = translations(written, said)[:, UNKNOWN + 1 :]
    embedding = (links @ known + _PRIOR * known.mean(0)) / (links.sum(1, keepdim=True) + _PRIOR)
    embedding += _NOISE * known.std(0).mean() * torch.randn_like(embedding)
    same = torch.tensor(bundle.vocabulary.encode(vocabulary.words))
    embedding[same != UNKNOWN] = source.embed.weight.cpu()[same[same != UNKNOWN]]
    bias = torch.zeros(len(vocabulary))
    model.load_state_dict(source.state_dict() | {"embed.weight": embedding, "word_bias": bias})
    start_from_word_counts(model, train, vocabulary)


def translations(written: Tensor, said: Tensor) -> Tensor:
    """IBM Model 1 (Brown et al., 1993): how often each written word stands for each said one.

    Both hold how often each photo's caption has each word.
    """
    links = torch.ones(written.shape[1], said.shape[1])
    for _ in range(_ROUNDS):
        chances = (links + 1e-4) / (links + 1e-4).sum(0)
        links = chances * ((written / (said @ chances.T + 1e-9)).T @ said)
    return links


def _said(source: TwoGru, train: Corpus, photos: list[int]) -> Tensor:
    """What the built-in model says of each photo. Its END takes up the words that translate nothing."""
    counts = torch.zeros(len(photos), len(source.word_bias))
    for first in range(0, len(photos), _BATCH):
        regions = train.regions(photos[first : first + _BATCH]).to(device_of(source))
        tokens = sample(source, regions, _SAMPLES, _MAX_WORDS).flatten(1).cpu()
        counts[first : first + _BATCH].scatter_add_(1, tokens, torch.ones(tokens.shape) / _SAMPLES)
    counts[:, [PAD, UNKNOWN]], counts[:, END] = 0, 1
    return counts


def _written(train: Corpus, vocabulary: Vocabulary, photos: list[int]) -> Tensor:
    counts = np.zeros((len(photos), len(vocabulary)), np.float32)
    for row, photo in zip(counts, photos, strict=True):
        np.add.at(row, [token for words in train.captions[photo] for token in vocabulary.encode(words)], 1)
        row /= len(train.captions[photo])
    return torch.from_numpy(counts)
