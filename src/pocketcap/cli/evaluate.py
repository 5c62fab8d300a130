"""`pocketcap evaluate`: caption a dataset's photos, and score the captions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pocketcap.cli.columns import CaptionColumn, ImageColumn, Sheet
from pocketcap.cli.options import Beam, EncoderFolder, Lang, Threads
from pocketcap.cli.rescore import Rescore, RescoreModel, RescoreWeight, open_rescorer, rescore_spec
from pocketcap.errors import PocketcapError

if TYPE_CHECKING:
    from pocketcap.data.dataset import Dataset, Example
    from pocketcap.evaluation import Result

_MODEL = "Model"


def evaluate(
    images: Annotated[Path, typer.Argument(help="A folder or zip file of photos.")],
    captions: Annotated[list[Path], typer.Argument(help="One or more caption files, as for `train`.")],
    lang: Lang = None,
    tiers: Annotated[
        list[str] | None,
        typer.Option(
            "--tier",
            metavar="NAME",
            help="best (the default) or fast. Give both to compare them.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    models: Annotated[
        list[Path] | None,
        typer.Option(
            "--model",
            metavar="BUNDLE",
            help="A folder that train or export wrote. Repeat it to compare several.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    splits: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Holds train.txt, val.txt and test.txt. Default: score every photo."
        ),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of --splits: train, val or test (the default).")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write the scores, the captions, a page of examples and a plot against train. "
            "FILE.json is the scores alone, and FILE.html the page.",
        ),
    ] = None,
    per_reference: Annotated[
        bool,
        typer.Option(
            "--per-reference", help="Score against each reference alone, as du Plessis and Brink do."
        ),
    ] = False,
    java_meteor: Annotated[
        bool, typer.Option("--java-meteor", help="Add METEOR 1.5. Needs Java and pycocoevalcap.")
    ] = False,
    use_float: Annotated[
        bool,
        typer.Option("--float", help="Run a training run in float, not in int8.", rich_help_panel=_MODEL),
    ] = False,
    beam: Beam = None,
    features: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="Precomputed features or segments, for a model that was trained on such.",
            rich_help_panel=_MODEL,
        ),
    ] = None,
    device: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="cpu or cuda. auto gives only a detector or a language model a GPU.",
            rich_help_panel=_MODEL,
        ),
    ] = "auto",
    threads: Threads = None,
    encoder: EncoderFolder = None,
    rescore: Rescore = None,
    rescore_model: RescoreModel = None,
    rescore_weight: RescoreWeight = None,
    sheet: Sheet = None,
    image_column: ImageColumn = None,
    caption_column: CaptionColumn = None,
) -> None:
    """Caption photos that have captions, and score one model or several."""
    from pocketcap.cli import report
    from pocketcap.cli.contenders import Runner, find_bundles, with_features
    from pocketcap.cli.progress import TerminalProgress
    from pocketcap.data import Columns
    from pocketcap.data.dataset import load_dataset
    from pocketcap.evaluation import Scorer
    from pocketcap.graphs import require_device
    from pocketcap.training.provenance import leak_warnings, training_sample

    split, progress = _checked_split(split, splits), TerminalProgress()
    bundles = with_features(find_bundles(models or (), lang, tiers or ()), features)
    specs = {
        name: rescore_spec(one, rescore, rescore_model, rescore_weight, beam) for name, one in bundles.items()
    }
    if out:
        report.check_destination(out)
    if device != "auto":
        require_device(device)
    lang = next(iter(bundles.values())).manifest.lang
    scorer = Scorer(lang, java_meteor=java_meteor, per_reference=per_reference)
    dataset = load_dataset(
        images, captions, lang, splits=splits, columns=Columns(sheet, image_column, caption_column)
    )
    progress.say("\n".join(dataset.summary()))
    examples = _examples(dataset, splits, split)

    run = Runner(encoder, threads, beam, not use_float, device, progress)
    opened = {spec: open_rescorer(spec, lang, threads, device) for spec in set(specs.values()) if spec}
    rescorers = {name: opened[spec] for name, spec in specs.items() if spec}
    texts = {name: run(bundle, rescorers.get(name), examples) for name, bundle in bundles.items()}
    scored, results = scorer(examples, texts)
    if split != "train":
        for name, bundle in bundles.items():
            results[name].warnings += leak_warnings(bundle, scored)
    report.print_results(results, as_json)

    if out:
        on_train: dict[str, Result] = {}
        for name, bundle in bundles.items() if report.has_plot(out, progress) and split != "train" else ():
            if splits and (sample := training_sample(bundle, dataset.train, len(scored))):
                on_train |= scorer(sample, {name: run(bundle, rescorers.get(name), sample)})[1]
            else:
                progress.say(f"{name}: no plot against train, which needs its training photos in --splits.")
        report.write_report(out, scored, results, on_train, lang, split)
        progress.say(f"Wrote {out}")
    if len(scored) < len(examples):
        raise typer.Exit(1)


def _checked_split(split: str | None, splits: Path | None) -> str:
    if split not in (None, "train", "val", "test"):
        raise PocketcapError(f'no split named "{split}". Choose train, val or test.')
    if split and not splits:
        raise PocketcapError("--split needs --splits DIR. A run keeps its own lists in RUN/splits.")
    return split or "test"


def _examples(dataset: "Dataset", splits: Path | None, split: str) -> "list[Example]":
    examples: list[Example] = getattr(dataset, split) if splits else dataset.all
    if not dataset.all:
        dataset.require_usable()
    if not examples:
        raise PocketcapError(f"{splits}: no photo of {split} has a caption. Name another with --split.")
    return examples
