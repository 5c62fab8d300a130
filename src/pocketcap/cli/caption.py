"""`pocketcap caption`: photos in, one row each out."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pocketcap.cli.options import Beam, Device, EncoderFolder, Lang, Model, Threads, Tier, load_captioner
from pocketcap.cli.rescore import Rescore, RescoreModel, RescoreWeight, open_rescorer, rescore_spec
from pocketcap.errors import PocketcapError

if TYPE_CHECKING:
    from pocketcap.runtime.captioner import Captioner


class Format(StrEnum):
    text = "text"
    jsonl = "jsonl"
    csv = "csv"
    coco = "coco"


_BY_SUFFIX = {".jsonl": Format.jsonl, ".ndjson": Format.jsonl, ".csv": Format.csv, ".json": Format.coco}


def caption(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Photos, folders or zip files. - reads a photo from a pipe."),
    ],
    lang: Lang = None,
    tier: Tier = None,
    model: Model = None,
    beam: Beam = None,
    threads: Threads = None,
    encoder: EncoderFolder = None,
    device: Device = "cpu",
    output_format: Annotated[
        Format | None, typer.Option("--format", help="Default: from the extension of --out, or else text.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write to this file. Run the same command again to resume."),
    ] = None,
    always: Annotated[
        bool, typer.Option("--always", help="Caption even a photo that would be refused.")
    ] = False,
    speak: Annotated[bool, typer.Option("--speak", help="Say each caption aloud, with espeak-ng.")] = False,
    wav: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Save the speech: to FILE.wav, or one file a photo in a folder."),
    ] = None,
    attention: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save a picture of where the model looked for each word."),
    ] = None,
    ray: Annotated[bool, typer.Option("--ray", help="Spread the photos over Ray's workers.")] = False,
    ray_address: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Join this Ray cluster. Default: start one on this machine."),
    ] = None,
    rescore: Rescore = None,
    rescore_model: RescoreModel = None,
    rescore_weight: RescoreWeight = None,
) -> None:
    """Describe each photo in a sentence."""
    from pocketcap.cli.inputs import gather
    from pocketcap.cli.job import Job

    output_format = output_format or _format_for(out)
    photos = gather(paths)
    ray = ray or ray_address is not None
    captioner = load_captioner(model, lang, tier, beam, threads, encoder, "cpu" if ray else device)
    rescoring = rescore_spec(captioner.bundle, rescore, rescore_model, rescore_weight, beam)

    def equipped(one: "Captioner", threads: int | None) -> "Captioner":
        one = one.with_rescorer(open_rescorer(rescoring, one.lang, threads)) if rescoring else one
        return one.with_attention() if attention else one

    job = Job(equipped(captioner, threads), paths, photos, output_format.value, always=always)
    if ray:
        from pocketcap.cli.cluster import Cluster
        from pocketcap.graphs import gpu_number

        def load(copy: Path) -> "Captioner":
            return equipped(load_captioner(copy, None, None, beam, 1, None, device), 1)

        gpu = gpu_number(device) is not None
        job.elsewhere = Cluster(ray_address, threads, captioner.bundle, encoder, load, always, gpu)
    if rescoring:
        job.rescored_by = f"{rescoring.model_for(captioner.lang)} at weight {rescoring.weight:g}"
    if attention:
        from pocketcap.cli.attention import AttentionPictures

        job.savers["--attention"] = AttentionPictures(captioner.bundle, attention, photos)
    if speak or wav:
        from pocketcap.cli.aloud import Recorder, speaker_for

        speaker = speaker_for(captioner.bundle)
        job.speak = speaker.say if speak else None
        if wav:
            job.savers["--wav"] = Recorder(speaker, wav, photos)
    if out is None or str(out) == "-":
        job.to_standard_output()
    else:
        job.to_file(out, beam)
    if job.failed:
        raise typer.Exit(1)


def _format_for(out: Path | None) -> Format:
    suffix = out.suffix.lower() if out else ""
    if suffix in (".xlsx", ".xls", ".ods"):
        raise PocketcapError(f"{out}: pocketcap writes no workbooks. Name a .csv file: spreadsheets open it.")
    return _BY_SUFFIX.get(suffix, Format.text)
