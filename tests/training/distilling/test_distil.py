import re
from dataclasses import replace

import pytest
import torch
from safetensors.numpy import load
from safetensors.torch import load as load_tensors

from pocketcap.bundle import find_bundle
from pocketcap.cli.progress import TerminalProgress
from pocketcap.datasets.dataset import load_dataset
from pocketcap.encoder import EncoderSpec, adapters
from pocketcap.papers.cost import count_cost
from pocketcap.training.distilling import distil as distilling
from pocketcap.training.distilling.distil import Student, distil
from pocketcap.training.distilling.pruning import Block, _cuts, _repaired
from pocketcap.training.job import Job
from pocketcap.training.recipe import load_recipe, recipe_of
from pocketcap.training.warm_start import read_model

pytestmark = pytest.mark.slow

SMALL = EncoderSpec(42, 3, version=2)


@pytest.fixture
def teach(tiny_set, tmp_path):
    folder, teacher = tiny_set.folder, load_recipe("best", ["encoder.size=56", "encoder.grid=4"])
    dataset = load_dataset(folder / "images", [folder / "captions.txt"], "en", splits=folder / "splits")
    job = Job(dataset, "en", teacher, tmp_path / "run", TerminalProgress(), cache_dir=tmp_path)
    bundle = find_bundle(None, "en", "best")
    return lambda student: distil(job, student, [read_model(bundle, recipe_of(bundle)).requires_grad_(False)])


def test_an_interrupted_student_goes_on_and_comes_nearer_to_its_teacher(teach, monkeypatch, capsys):
    steps, batch_at = [], distilling.batch_at

    def counted(step, *rest):
        steps.append(step)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return batch_at(step, *rest)

    monkeypatch.setattr(distilling, "batch_at", counted)
    monkeypatch.setattr(distilling, "_STEPS_A_SAVE", 4)
    with pytest.raises(KeyboardInterrupt):
        teach(Student(SMALL, steps=10))
    adapter = teach(Student(SMALL, steps=10))
    assert steps == [*range(6), *range(4, 10)]
    first, last = map(float, re.findall(r"([\d.]+)% missed", capsys.readouterr().err))
    assert last < 0.8 * first and load(adapter)["encoder.layer.0.mlp.fc1.weight:up"].any()


def test_a_pruned_student_lacks_its_share_of_the_weights_and_is_counted_so(teach, tmp_path, monkeypatch):
    adapter = teach(Student(SMALL, steps=1, pruned=0.25))
    monkeypatch.setattr(adapters, "ADAPTERS", tmp_path)
    adapters.adapter_file(name := adapters.adapter_name(adapter)).write_bytes(adapter)
    whole, pruned = (
        count_cost(replace(load_recipe("quick"), encoder=spec))
        for spec in (SMALL, replace(SMALL, adapter=name))
    )
    changes = load_tensors(adapter)
    weights = sum(
        len(up) * changes[key.replace(":up", ":down")].shape[1] for key, up in changes.items() if ":up" in key
    )
    gone = 12 * 12 * 384**2 - weights
    assert weights / (weights + gone) == pytest.approx(0.75, abs=0.005)
    assert whole["macs"]["encoder"] - pruned["macs"]["encoder"] == pytest.approx(10 * gone, rel=0.01)
    assert whole["parameters"]["encoder"] - pruned["parameters"]["encoder"] == pytest.approx(gone, rel=0.01)


def test_a_head_that_the_others_predict_goes_first_and_is_made_up_for():
    torch.manual_seed(0)
    inputs, weight, name = torch.randn(4000, 384) + 1, torch.randn(384, 384), "0.attention.output.dense"
    inputs[:, 128:192] = inputs[:, 200:216] @ torch.randn(16, 64) / 4 + 3
    block = Block(weight, inputs.mean(0), inputs.T.cov() + 1e-4 * torch.eye(384), torch.eye(384))
    kept = _cuts(block)[0].kept
    assert kept.tolist() == [*range(128), *range(192, 384)]

    shapes = {"bias": (384,), "weight:up": (384, 1), "weight:down": (1, 384)}
    layers = [name, *adapters.feeders(name)]
    none = {f"{layer}.{part}": torch.zeros(shape) for layer in layers for part, shape in shapes.items()}
    changes = _repaired(none, name, block, kept)
    repaired = weight[:, kept] + changes[f"{name}.weight:up"] @ changes[f"{name}.weight:down"]
    outputs = inputs[:, kept] @ repaired.T + changes[f"{name}.bias"]
    torch.testing.assert_close(outputs, inputs @ weight.T, atol=0.05, rtol=0)
