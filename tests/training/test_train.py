import json
import shutil
from dataclasses import replace

import pytest
import torch
from filelock import FileLock
from PIL import Image

from pocketcap import Captioner, PocketcapError
from pocketcap.bundle import open_bundle
from pocketcap.cli.app import build
from pocketcap.training import stages
from pocketcap.training import train as training
from pocketcap.training.checkpoint import Checkpoint
from pocketcap.training.run import Run


def train(arguments):
    return build(arguments)(arguments, standalone_mode=False)


@pytest.fixture
def own_set(tiny_set, tiny_run, tmp_path):
    """A copy of the data, the cache and the finished run."""
    return replace(tiny_set, folder=shutil.copytree(tiny_set.folder, tmp_path / "copy"))


@pytest.fixture
def no_export(monkeypatch):
    monkeypatch.setattr(training, "finish", lambda job, run, *rest: open_bundle(job.out.with_name("run")))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.mark.parametrize("part", [".", "stages/cross-entropy", "stages/self-critical"])
def test_a_run_and_each_of_its_stages_name_the_colour_of_unseen_photos(tiny_set, tiny_run, part):
    captioner = Captioner.load(tiny_run / part)
    for name in (tiny_set.folder / "splits" / "test.txt").read_text().split():
        text = captioner.caption(tiny_set.folder / "images" / name, always=True).text
        assert text.startswith(f"A {name[:-6]} ball lies on the ")


def test_a_run_has_curves_a_card_and_the_scores_of_val_and_test(tiny_run):
    assert Image.open(tiny_run / "curves.png").width > 500
    scores = open_bundle(tiny_run).manifest.scores
    assert (scores["val"]["images"], scores["test"]["images"]) == (6, 6)
    assert f"{scores['test']['cider']:.1f}" in (tiny_run / "README.md").read_text("utf-8")


def test_no_file_of_a_run_holds_a_path_of_the_machine(tiny_run):
    for path, data in contents(tiny_run).items():
        assert b"site-packages" not in data and str(tiny_run.parent).encode() not in data, path


def test_the_same_command_leaves_a_finished_run_as_it_is_even_after_a_move(own_set, capsys):
    before = contents(own_set.folder / "run")
    train(own_set.arguments(own_set.folder / "run"))
    assert "already finished" in capsys.readouterr().err
    assert contents(own_set.folder / "run") == before


@pytest.mark.parametrize(
    ("more", "cause"),
    [(["--set", "decoder.width=16"], "decoder.width was 32"), (["--lang", "fr"], r"another language \(en\)")],
)
def test_another_training_never_replaces_a_run_unasked(own_set, more, cause):
    before = contents(own_set.folder / "run")
    with pytest.raises(PocketcapError, match=f"{cause}.*--overwrite"):
        train(own_set.arguments(own_set.folder / "run", *more))
    assert contents(own_set.folder / "run") == before


@pytest.mark.parametrize("changed", ["caption", "photo"])
def test_changed_data_is_noticed(own_set, changed):
    captions = own_set.folder / "captions.txt"
    if changed == "caption":
        captions.write_text(captions.read_text().replace("floor", "table", 1))
    else:
        Image.new("RGB", (9, 9), "red").save(own_set.folder / "images" / "red00.png")
    with pytest.raises(PocketcapError, match="other photos, captions or splits"):
        train(own_set.arguments(own_set.folder / "run"))


def test_overwrite_starts_again(own_set, no_export, capsys):
    out = shutil.copytree(own_set.folder / "run", own_set.folder / "again")
    train(own_set.arguments(out, "--overwrite", "--set", "self_critical.epochs=0"))
    assert "resuming" not in capsys.readouterr().err
    assert [path.name for path in (out / "stages").iterdir()] == ["cross-entropy"]
    assert not (out / "step.onnx").exists()


def test_a_folder_that_is_not_a_run_is_never_written_in(own_set):
    with pytest.raises(PocketcapError, match="not a run"):
        train(own_set.arguments(own_set.folder / "images", "--overwrite"))


def test_a_second_process_is_turned_away(own_set):
    with FileLock(own_set.folder / "run" / ".lock"), pytest.raises(PocketcapError, match="another train"):
        train(own_set.arguments(own_set.folder / "run"))


def test_a_run_from_a_newer_version_is_refused(own_set):
    (own_set.folder / "run" / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(PocketcapError, match="newer pocketcap"):
        train(own_set.arguments(own_set.folder / "run"))


def test_a_truncated_photo_costs_only_itself(own_set, no_export, capsys):
    photo = own_set.folder / "images" / "red00.png"
    photo.write_bytes(photo.read_bytes()[:200])
    greedy = ["--set", "cross_entropy.epochs=1", "--set", "self_critical.baseline=greedy"]
    train(own_set.arguments(own_set.folder / "new", *greedy))
    said = capsys.readouterr().err
    assert "red00.png: left out" in said and "self-critical, epoch 2" in said


def test_ctrl_c_leaves_a_usable_model_and_the_run_goes_on(own_set, monkeypatch, no_export, capsys):
    def interrupt(history, path):
        if len(history["cross-entropy"]) == 3:
            raise KeyboardInterrupt

    out = own_set.folder / "new"
    with monkeypatch.context() as patch:
        patch.setattr(stages, "draw_curves", interrupt)
        assert train(own_set.arguments(out)) == 130
    assert "ball" in Captioner.load(out).caption(own_set.folder / "images" / "red30.png", always=True).text
    train(own_set.arguments(out))
    assert "resuming from step 60" in capsys.readouterr().err


def test_repeats_are_averaged_and_an_interruption_among_them_changes_nothing(own_set, monkeypatch, no_export):
    def interrupt(history, path):
        if len(history.get("self-critical", ())) == 4:  # the second repeat's last epoch
            raise KeyboardInterrupt

    broken, unbroken = Run(own_set.folder / "broken"), Run(own_set.folder / "unbroken")
    more = ["--set", "self_critical.repeats=2", "--set", "cross_entropy.epochs=1"]
    with monkeypatch.context() as patch:
        patch.setattr(stages, "draw_curves", interrupt)
        assert train(own_set.arguments(broken.folder, *more)) == 130
    assert (broken.folder / "step.onnx").exists()
    parts = []
    mean_weights = stages.mean_weights
    monkeypatch.setattr(stages, "mean_weights", lambda models: parts.append(models) or mean_weights(models))
    for run in (broken, unbroken):
        train(own_set.arguments(run.folder, *more))
        assert [path.name for path in run.stage("self-critical").iterdir()] == ["checkpoint.safetensors"]
    resumed, whole = (Checkpoint.read(run.checkpoint("self-critical")) for run in (broken, unbroken))
    first, second = parts[1]
    assert not torch.equal(first["embed.weight"], second["embed.weight"])
    for name, weight in whole.best.items():
        assert torch.equal(weight, resumed.best[name])
        torch.testing.assert_close(weight, (first[name] + second[name]) / 2)
    assert resumed.position.epochs == whole.position.epochs and len(whole.position.epochs) == 5
