"""What a user asks `train` for, and the material that is prepared from it."""

from dataclasses import dataclass, field
from pathlib import Path

from pocketcap.bundle import Bundle
from pocketcap.data.dataset import Dataset
from pocketcap.progress import Progress
from pocketcap.training.corpus import Corpus
from pocketcap.training.recipe import Recipe
from pocketcap.training.team import Team
from pocketcap.vocabulary import Vocabulary


@dataclass(frozen=True)
class Job:
    dataset: Dataset
    lang: str
    recipe: Recipe
    out: Path
    progress: Progress
    threads: int = 1
    credit: str = ""
    cache_dir: Path | None = None
    encoder_folder: Path | None = None
    device: str = "auto"
    team: Team = field(default_factory=Team)
    request: tuple[str, ...] = ()  # the recipe as the user gave it: see `request_for`


@dataclass(frozen=True)
class Material:
    train: Corpus
    val: Corpus
    vocabulary: Vocabulary
    test: Corpus | None = None  # where it is scored from cached features
    start: Bundle | None = None  # the built-in model that the decoder starts from
