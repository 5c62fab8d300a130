"""The options that choose a model, shared by every command that uses one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pocketcap.runtime.captioner import Captioner

_PANEL = "Model"

Lang = Annotated[
    str | None,
    typer.Option("--lang", metavar="CODE", help="en (the default) or as (Assamese).", rich_help_panel=_PANEL),
]
Tier = Annotated[
    str | None,
    typer.Option("--tier", metavar="NAME", help="best (the default) or fast.", rich_help_panel=_PANEL),
]
Model = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="BUNDLE", help="A folder that train or export wrote.", rich_help_panel=_PANEL
    ),
]
Beam = Annotated[
    int | None,
    typer.Option("--beam", metavar="N", help="Beam width. Default: the model's own.", rich_help_panel=_PANEL),
]
Threads = Annotated[
    int | None,
    typer.Option("--threads", metavar="N", help="Default: one for each core, up to 8."),
]
Device = Annotated[
    str,
    typer.Option("--device", metavar="NAME", help="cpu, or cuda for a GPU.", rich_help_panel=_PANEL),
]
EncoderFolder = Annotated[
    Path | None,
    typer.Option(
        "--encoder",
        metavar="FOLDER",
        help="A folder with the encoder's model.safetensors, for a first use without a network.",
        rich_help_panel=_PANEL,
    ),
]


def load_captioner(
    model: Path | None,
    lang: str | None,
    tier: str | None,
    beam: int | None,
    threads: int | None,
    encoder: Path | None,
    device: str = "cpu",
) -> "Captioner":
    from pocketcap.bundle import open_bundle
    from pocketcap.runtime.captioner import Captioner

    if model is not None and model.is_dir() and open_bundle(model).manifest.regions.finds:
        from pocketcap.bundle import find_bundle
        from pocketcap.nn.assembly import assemble_any

        return assemble_any(
            find_bundle(model, lang, tier), encoder, threads=threads, beam=beam, device=device
        )
    return Captioner.load(
        model, lang=lang, tier=tier, beam=beam, threads=threads, encoder=encoder, device=device
    )
