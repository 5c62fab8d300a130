"""Turn a run's checkpoints into bundles. It can be done again at any time, without training."""

from dataclasses import asdict, replace
from pathlib import Path

from pocketcap.atomic import write_bytes
from pocketcap.bundle import VOCABULARY, Bundle, Manifest
from pocketcap.bundle.write import to_json, write_bundle
from pocketcap.evaluation import caption_examples, score_examples
from pocketcap.honesty import CHECKS
from pocketcap.nn import Decoder
from pocketcap.nn.backbones import Backbone
from pocketcap.nn.tuned import Tuned
from pocketcap.runtime.captioner import assemble
from pocketcap.runtime.decoder import OnnxDecoder
from pocketcap.training.calibration import calibrate
from pocketcap.training.checkpoint import Checkpoint
from pocketcap.training.corpus import Corpus
from pocketcap.training.export import check_export, export_decoder
from pocketcap.training.export_encoder import export_encoders
from pocketcap.training.job import Job, Material
from pocketcap.training.loop import best_epoch
from pocketcap.training.run import STAGES, Run
from pocketcap.training.scoring import by_photo, describe_corpus, score_corpus
from pocketcap.training.sources import Photos

TEST_CAPTIONS = "test-captions.json"

_PHOTOS_CHECKED = 4


def finish(job: Job, run: Run, material: Material, model: Decoder) -> Bundle:
    """Export each stage's best model. The run's own model is the one that does best on val."""
    stages = []
    for name in STAGES:
        if (saved := Checkpoint.read(run.checkpoint(name))).best:
            saved.load_best(model, run.checkpoint(name))
            stages.append(_write(job, material, model, run.stage(name), name))
    best = max(stages, key=lambda stage: stage.manifest.scores["val"]["cider"])
    manifest = best.manifest
    if material.test:
        write_bytes(run.folder / TEST_CAPTIONS, (best.folder / TEST_CAPTIONS).read_bytes())
    elif job.dataset.test and job.recipe.uses_default_encoder:
        captioner = assemble(best, job.encoder_folder, threads=job.threads)
        captions = caption_examples(captioner, job.dataset.test, job.progress)
        if any(caption.text for caption in captions):
            scores = manifest.scores | {"test": score_examples(captions, job.dataset.test)}
            manifest = replace(manifest, scores=scores)
            texts = {e.photo.name: c.text for e, c in zip(job.dataset.test, captions, strict=True) if c.text}
            write_bytes(run.folder / TEST_CAPTIONS, to_json(texts))
    job.progress.say(f"The model is the one from the {best.folder.name} stage.")
    return write_bundle(run.folder, manifest, {name: best.read(name) for name in manifest.files})


def keep_best_so_far(job: Job, run: Run, material: Material, model: Decoder) -> None:
    """Before the first epoch ends, the best model is `model` as it stands."""
    scored = [
        (best_epoch(saved.position.epochs)["val_cider"], name, path)
        for name in STAGES
        for path in run.checkpoints(name)
        if (saved := Checkpoint.read(path)).best
    ]
    name = STAGES[0]
    if scored:
        _, name, path = max(scored)
        Checkpoint.read(path).load_best(model, path)
    _write(job, material, model, run.folder, f"{name}, interrupted")


def _write(job: Job, material: Material, model: Decoder, folder: Path, stage: str) -> Bundle:
    model, tuned = model.cpu(), None
    if isinstance(model, Tuned):
        tuned = model.encoder
        material, model = _through(tuned, material), model.decoder
    train, val, vocabulary = material.train, material.val, material.vocabulary
    job.progress.say(f"Exporting {stage}, and checking it against torch.")
    files = export_decoder(model, val.regions([0]), grid=job.recipe.regions.source == "none")
    check_export(
        model, files, [val.regions([at]) for at in range(min(len(val), _PHOTOS_CHECKED))], vocabulary
    )
    files |= export_encoders(job.recipe, tuned, val.keyed[0][1].photo.read())
    files[VOCABULARY] = to_json({"words": vocabulary.words, "endings": vocabulary.endings}, indent=None)

    decoder = OnnxDecoder.from_files(files, vocabulary)
    described = describe_corpus(job, val, decoder)
    files[CHECKS] = calibrate(train, val, described, vocabulary, job.recipe)
    scores = {"val": score_corpus(val, by_photo(val, described, vocabulary, job.lang), job.lang)}
    if test := material.test:
        captions = by_photo(test, describe_corpus(job, test, decoder), vocabulary, job.lang)
        write_bytes(folder / TEST_CAPTIONS, to_json(captions))
        scores["test"] = score_corpus(test, captions, job.lang)
    data = {
        "credit": job.credit,
        "photos": len(train),
        "captions": sum(map(len, train.captions)),
        "words": vocabulary.size,
    }
    if material.start:
        data["started_from"] = material.start.folder.name
    recipe = asdict(job.recipe) | {"stage": stage}
    manifest = Manifest(
        job.lang, job.recipe.encoder, job.recipe.search, recipe, data, scores, regions=job.recipe.regions
    )
    return write_bundle(folder, manifest, files)


def _through(encoder: Backbone, material: Material) -> Material:
    """The material with the features that a fine-tuned encoder now gives, in place of pixels."""

    def encoded(corpus: Corpus) -> Corpus:
        assert isinstance(corpus.source, Photos)
        return replace(corpus, source=replace(corpus.source, encoder=encoder))

    test = encoded(material.test) if material.test else None
    return replace(material, train=encoded(material.train), val=encoded(material.val), test=test)
