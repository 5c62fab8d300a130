"""A run's folder: who may write in it, and whether it holds this training or another."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pocketcap.atomic import write_bytes, writing
from pocketcap.bundle.read import MANIFEST
from pocketcap.bundle.write import to_json
from pocketcap.errors import PocketcapError
from pocketcap.settings import fill
from pocketcap.training.features import Keyed
from pocketcap.training.recipe import Recipe

FORMAT = 1
STAGES = ("cross-entropy", "self-critical")

_RECORD = "run.json"
_LOCK = ".lock"
_ELSEWHERE = "Choose another --out, or add --overwrite to discard that run."


def fingerprint(*splits: Keyed) -> str:
    """Follows the photos' content and their captions, so that the data may move to another folder."""
    digest = hashlib.sha256()
    for keyed in splits:
        for key, example in keyed:
            digest.update(key + json.dumps(example.captions).encode())
        digest.update(b"|")
    return digest.hexdigest()


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record: dict[str, Any] = {}

    def stage(self, name: str) -> Path:
        return self.folder / "stages" / name

    def checkpoint(self, name: str, repeat: int = 0) -> Path:
        """A stage that is repeated has one for each repeat, from 1, until they are merged."""
        return self.stage(name) / f"checkpoint{f'-{repeat}' if repeat else ''}.safetensors"

    def checkpoints(self, name: str) -> list[Path]:
        whole = self.checkpoint(name)
        return [whole] if whole.exists() else sorted(self.stage(name).glob("checkpoint-*.safetensors"))

    @property
    def finished(self) -> bool:
        return self._record.get("finished") is True and (self.folder / MANIFEST).exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.folder / _LOCK, timeout=0)
        with writing(self.folder):
            if self.folder.is_file() or (self._visible_files() and not (self.folder / _RECORD).exists()):
                raise PocketcapError(f"{self.folder}: already exists and is not a run. Choose another --out.")
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise PocketcapError(f"{self.folder}: another train command is writing here.") from None
        try:
            for draft in self.folder.rglob(".*.part"):  # left by a kill
                draft.unlink()
            yield
        finally:
            lock.release()

    def _visible_files(self) -> bool:
        return any(not path.name.startswith(".") for path in self.folder.glob("*"))

    def recipe_for(self, request: Sequence[str]) -> Recipe | None:
        """What `request` meant when this run began. The built-in recipes improve with each release."""
        if (
            request
            and (self.folder / _RECORD).exists()
            and (record := self._read()).get("request") == [*request]
        ):
            return fill(Recipe, record["recipe"])
        return None

    def begin(
        self, lang: str, recipe: Recipe, data: str, request: Sequence[str] = (), *, overwrite: bool
    ) -> None:
        """Take up the run that is here if it is the same training, and otherwise refuse or start anew."""
        if (self.folder / _RECORD).exists() and not overwrite:
            self._record = self._read()
            if changes := self._changes(lang, recipe, data):
                raise PocketcapError(f"{self.folder}: holds a run with {' and '.join(changes)}. {_ELSEWHERE}")
            return
        with writing(self.folder):
            (self.folder / MANIFEST).unlink(missing_ok=True)
            if (self.folder / "stages").exists():
                shutil.rmtree(self.folder / "stages")
            for graph in self.folder.glob("*.onnx"):
                graph.unlink()
        self._record = {
            "format": FORMAT,
            "lang": lang,
            "recipe": asdict(recipe),
            "data": data,
            "request": request,
        }
        self.mark(finished=False)

    def mark(self, *, finished: bool) -> None:
        self._record["finished"] = finished
        write_bytes(self.folder / _RECORD, to_json(self._record))

    def _read(self) -> dict[str, Any]:
        path = self.folder / _RECORD
        try:
            record: dict[str, Any] = json.loads(path.read_bytes())
            if record["format"] > FORMAT:
                raise PocketcapError(f"{self.folder}: made by a newer pocketcap. Upgrade pocketcap.")
            # Filling it in gives today's defaults to settings that did not exist when it was written.
            record["recipe"] = asdict(fill(Recipe, record["recipe"]))
        except (OSError, KeyError, TypeError, ValueError, RecursionError) as error:
            raise PocketcapError(f"{path}: damaged: {error}. {_ELSEWHERE}") from error
        return record

    def _changes(self, lang: str, recipe: Recipe, data: str) -> list[str]:
        old, new = dict(_flat(self._record["recipe"])), dict(_flat(asdict(recipe)))
        names = [name for name in old | new if old.get(name) != new.get(name) and name != "name"]
        settings = ", ".join(f"{name} was {old.get(name, 'not set')}" for name in names[:3])
        differences = {
            f"another language ({self._record.get('lang')})": self._record.get("lang") != lang,
            f"another recipe ({settings})": bool(names),
            "other photos, captions or splits": self._record.get("data") != data,
        }
        return [text for text, differs in differences.items() if differs]


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
