"""`caption --ray`: the photos go out to Ray's workers in small lots, and captions come back in order."""

import logging
import os
import pickle
import secrets
import site
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pocketcap.bundle import Bundle
from pocketcap.bundle.write import copy_bundle
from pocketcap.cli.inputs import Input
from pocketcap.data.photos import Photo
from pocketcap.errors import PocketcapError
from pocketcap.runtime.caption import Caption
from pocketcap.runtime.captioner import Captioner

_LOT = 32  # photos: what a killed worker loses
_MOST_LOTS = 2000  # in one dataset, for Ray keeps every lot of it in memory


@dataclass(frozen=True)
class Cluster:
    """With no `address`, a cluster of `workers` is started on this machine, and stopped afterwards."""

    address: str | None
    workers: int | None
    bundle: Bundle
    encoder: Path | None
    load: Callable[[Path], Captioner]  # runs on each worker, with its own copy of the bundle
    always: bool
    gpu: bool

    def __call__(self, photos: Sequence[Input]) -> Generator[Caption]:
        if not photos:
            return
        with _joined(self.address, self.workers) as ray:
            files = ray.put(self._files())
            try:
                for first in range(0, len(photos), _LOT * _MOST_LOTS):
                    yield from self._captions(ray, files, photos[first : first + _LOT * _MOST_LOTS])
            except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
                cause = str(error).strip().splitlines()[-1]
                raise PocketcapError(f"Ray gave up: {cause}") from error

    def _files(self) -> dict[str, bytes]:
        """The model with its encoder, so that a worker needs neither its folder nor a network."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = copy_bundle(self.bundle, Path(scratch, "model"), with_encoder=True, encoder=self.encoder)
            return {path.name: path.read_bytes() for path in copy.folder.iterdir()}

    def _captions(self, ray: Any, files: Any, photos: Sequence[Input]) -> Iterator[Caption]:
        lots = [
            {"lot": pickle.dumps([_from_anywhere(photo) for photo in photos[first : first + _LOT]])}
            for first in range(0, len(photos), _LOT)
        ]
        room = int(ray.cluster_resources().get("GPU" if self.gpu else "CPU", 0))
        if not (room or self.address):
            raise PocketcapError("Ray finds no GPU on this machine. Leave out --device.")
        results = ray.data.from_items(lots, override_num_blocks=len(lots)).map(
            _Worker,
            fn_constructor_args=(files, self.load, self.always),
            compute=ray.data.ActorPoolStrategy(
                min_size=1, initial_size=max(1, min(room, len(lots))), max_size=len(lots)
            ),
            num_cpus=1,
            num_gpus=int(self.gpu),
        )
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0, batch_format="pyarrow"):
            for lot in batch["lot"].to_pylist():
                if isinstance(captions := pickle.loads(lot), PocketcapError):
                    raise PocketcapError(f"on a Ray worker: {captions}")
                yield from captions


class _Worker:
    def __init__(self, files: Any, load: Callable[[Path], Captioner], always: bool) -> None:
        self._files, self._load, self._always = files, load, always
        self._captioner: Captioner | None = None

    def _open(self) -> Captioner:
        import ray

        with tempfile.TemporaryDirectory() as scratch:
            for name, data in ray.get(self._files).items():
                Path(scratch, name).write_bytes(data)
            return self._load(Path(scratch))

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        try:  # an error goes back as a value, because Ray would print its traceback
            self._captioner = self._captioner or self._open()
            sources = (photo.read for photo in pickle.loads(row["lot"]))
            return {"lot": pickle.dumps(list(self._captioner.caption_many(sources, always=self._always)))}
        except PocketcapError as error:
            return {"lot": pickle.dumps(PocketcapError(str(error)))}


def _from_anywhere(photo: Input) -> Input:
    return replace(photo, path=Path(photo.path).absolute()) if isinstance(photo, Photo) else photo


@contextmanager
def _joined(address: str | None, workers: int | None) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address is None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system: use the loopback address
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))  # or Ray would save one in a file
    import ray
    import ray.data.exceptions

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its remarks among our rows
        stack.callback(ray.shutdown)
        quiet: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
        try:
            if address:
                ray.init(address, **quiet)
            else:
                with _home_in(Path(scratch)) as usual:
                    environment = {"env_vars": usual}
                    ray.init(
                        "local", num_cpus=workers, include_dashboard=False, runtime_env=environment, **quiet
                    )
        except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise PocketcapError(
                f"cannot {f'join Ray at {address}' if address else 'start Ray'}: {cause}"
            ) from error
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield ray


@contextmanager
def _home_in(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the variables as they were, for the workers.

    Even with its usage reports off, a new cluster asks three clouds' metadata servers where it runs,
    unless its home folder holds a cluster file.
    """
    name, usual = "USERPROFILE" if os.name == "nt" else "HOME", str(Path.home())
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ[name] = str(folder)
    try:
        yield {name: usual}
    finally:
        os.environ[name] = usual
