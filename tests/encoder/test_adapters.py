from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load

from pocketcap import PocketcapError
from pocketcap.encoder import EncoderSpec, adapters, cache_folder, open_encoder
from pocketcap.encoder.graph import build_encoder, pooling
from pocketcap.encoder.weights import read_weights
from pocketcap.nn.backbones.dinov2_lora import Adapted, _LowRankLinear
from pocketcap.onnx_graphs.session import Graph
from pocketcap.photos import load_pixels
from pocketcap.training.recipe import load_recipe

pytestmark = pytest.mark.slow

PHOTO = Path(__file__).parents[2] / "samples" / "photographer.jpg"
FAST, BEST = (load_recipe(tier).encoder for tier in ("fast", "best"))


@pytest.mark.parametrize(("spec", "is_pruned"), [(FAST, False), (replace(FAST, grid=5), True)])
def test_the_merged_graphs_give_what_the_trained_module_gave(spec, is_pruned):
    weights, pixels = load(read_weights(FAST, None, cache_folder() / "encoders")), load_pixels(PHOTO, 98)
    changes = adapters.read_changes(spec)
    if is_pruned:
        for name, kept in (
            ("attention.output.dense", np.r_[:128, 192:384]),
            ("mlp.fc2", np.r_[:64, 192:1536]),
        ):
            changes[(name := f"encoder.layer.10.{name}") + ":kept"] = kept
            changes[f"{name}.weight:down"] = changes[f"{name}.weight:down"][:, kept]
            for key in (
                f"{layer}.{part}" for layer in adapters.feeders(name) for part in ("weight:up", "bias")
            ):
                changes[key] = changes[key][kept]
    module = Adapted(
        weights, {name: torch.tensor(each) for name, each in changes.items()}, spec, torch.float32
    )
    trained = module(torch.tensor(pixels).permute(2, 0, 1)[None].float()).detach().numpy()

    def features(spec, int8):
        model = build_encoder(adapters.merge(weights, changes, 7), spec, int8=int8)
        return Graph(model.SerializeToString())(pixels=pixels)["features"]

    np.testing.assert_allclose(features(spec, False), trained, atol=2e-3)
    for exact in (False, True):
        assert np.linalg.norm(features(replace(spec, exact=exact), True) - trained) < 0.25 * np.linalg.norm(
            trained
        )


def test_cells_that_cut_patches_share_them_by_area():
    patches = np.array([[0, 0, 0], [0, 9, 0], [0, 0, 18]])
    np.testing.assert_allclose(pooling(3, 2) @ [5, *patches.flat], [5, 1, 1, 1, 9])


def test_the_low_rank_product_has_the_right_gradients():
    x, up, down, bias = (torch.randn(s).double().requires_grad_() for s in ((3, 5), (4, 2), (2, 5), (4,)))
    assert torch.autograd.gradcheck(_LowRankLinear.apply, (x, torch.randn(4, 5).double(), up, down, bias))


def test_the_adapter_brings_a_small_picture_nearer_to_a_large_one(flickr8k):
    photos = [
        flickr8k / "images" / name for name in (flickr8k / "splits" / "val.txt").read_text().split()[:8]
    ]

    def tokens(spec):
        encoder = open_encoder(spec)
        return np.array([encoder(pixels=load_pixels(photo, spec.size))["features"][0, 0] for photo in photos])

    large, adapted, plain = map(tokens, (BEST, FAST, replace(FAST, adapter="")))
    assert np.square(adapted - large).sum() < 0.85 * np.square(plain - large).sum()


def test_all_adapters_together_are_small():
    assert 0 < sum(path.stat().st_size for path in adapters.ADAPTERS.iterdir()) <= 13e6


def test_a_missing_damaged_or_misnamed_adapter_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(adapters, "ADAPTERS", tmp_path)
    with pytest.raises(PocketcapError, match="no encoder adapter named"):
        adapters.adapt({}, FAST)
    adapters.adapter_file(FAST.adapter).write_bytes(b"other")
    with pytest.raises(PocketcapError, match="damaged"):
        adapters.adapt({}, FAST)
    with pytest.raises(ValueError, match="hexadecimal"):
        EncoderSpec(98, 7, adapter="../../elsewhere1")
