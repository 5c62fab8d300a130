"""`pocketcap train`: photos and captions in, a bundle out."""

from pathlib import Path
from typing import Annotated

import typer

from pocketcap.cli.columns import CaptionColumn, ImageColumn, Sheet
from pocketcap.cli.options import EncoderFolder, Threads


def train(
    images: Annotated[Path, typer.Argument(help="A folder or zip file of photos.")],
    captions: Annotated[list[Path], typer.Argument(help="One or more caption files.")],
    lang: Annotated[str, typer.Option(metavar="CODE", help="Language of the captions, such as hi or pt-BR.")],
    out: Annotated[
        Path, typer.Option(metavar="RUN", help="The model's folder. Run the same command again to resume.")
    ],
    splits: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Holds train.txt, val.txt and test.txt. Default: a seeded split."),
    ] = None,
    recipe: Annotated[
        str, typer.Option(metavar="NAME|FILE.toml", help="best, fast, or a system from the papers.")
    ] = "best",
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in cross_entropy.epochs=4."),
    ] = None,
    resemble: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Train only on the photos most like this folder or caption file."),
    ] = None,
    subset: Annotated[
        int | None, typer.Option(metavar="N", help="How many --resemble picks. Default: as many as it has.")
    ] = None,
    credit: Annotated[
        str, typer.Option(metavar="TEXT", help="Who made the data, and its terms, for the model card.")
    ] = "",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Discard the run in --out, and start again.")
    ] = False,
    cache_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to keep the photos' features.")
    ] = None,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="cpu, cuda, or auto for a GPU where there is one.")
    ] = "auto",
    threads: Threads = None,
    encoder: EncoderFolder = None,
    sheet: Sheet = None,
    image_column: ImageColumn = None,
    caption_column: CaptionColumn = None,
) -> None:
    """Train a captioner for any language."""
    from pocketcap.cli.progress import TerminalProgress
    from pocketcap.data import Columns
    from pocketcap.data.dataset import load_dataset
    from pocketcap.parallel import thread_count
    from pocketcap.progress import Silence
    from pocketcap.text import language_tag
    from pocketcap.training.job import Job
    from pocketcap.training.recipe import load_recipe, request_for
    from pocketcap.training.subset import resembling
    from pocketcap.training.team import joined
    from pocketcap.training.train import train_run

    if subset is not None and resemble is None:
        raise typer.BadParameter("--subset needs --resemble, the small dataset that it is to be like.")
    lang, plan = language_tag(lang), load_recipe(recipe, changes or ())
    with joined() as team:
        progress = TerminalProgress() if team.leads else Silence()
        columns = Columns(sheet, image_column, caption_column)
        dataset = load_dataset(images, captions, lang, splits=splits, columns=columns, seed=plan.seed)
        progress.say("\n".join(dataset.summary()))
        dataset.require_usable()
        threads = thread_count(threads, team.local_size)
        job = Job(
            dataset,
            lang,
            plan,
            out,
            progress,
            threads,
            credit,
            cache_dir,
            encoder,
            team.device(device),
            team,
            request_for(recipe, changes or ()),
        )
        if resemble:
            job = resembling(job, resemble, subset)
        bundle = train_run(job, overwrite=overwrite)
    if bundle is None:
        return
    for split, scores in bundle.manifest.scores.items():
        print(
            f"{split}: CIDEr-D {scores['cider']:.1f}, BLEU-4 {scores['bleu4']:.1f} "
            f"on {scores['images']:,} photos"
        )
    progress.say(f"Done. Try it: pocketcap caption PHOTO --model {out}")
