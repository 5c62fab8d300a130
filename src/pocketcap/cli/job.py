"""One run of `caption`: rows go out as they are ready, remarks and progress go to standard error."""

import errno
import hashlib
import os
import stat
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import tee
from pathlib import Path
from typing import BinaryIO

from pocketcap.atomic import writing
from pocketcap.cli.inputs import Input, is_one_file
from pocketcap.cli.layouts import BareText, Coco, Csv, JsonLines, Layout, Row, Text
from pocketcap.cli.terminal import printable, say
from pocketcap.errors import PocketcapError
from pocketcap.messages import Message
from pocketcap.runtime.caption import Caption
from pocketcap.runtime.captioner import Captioner


class Job:
    def __init__(
        self, captioner: Captioner, paths: Sequence[str], photos: Sequence[Input], kind: str, *, always: bool
    ) -> None:
        self._captioner, self._paths, self._photos = captioner, paths, photos
        self._kind, self._always = kind, always
        self._one_file = is_one_file(paths, photos)
        self.failed = 0
        self.rescored_by: str | None = None
        # By option, what saves a file for each photo. It runs before the row that marks the photo as done.
        self.savers: dict[str, Callable[[Input, Caption], None]] = {}
        self.speak: Callable[[list[Message]], None] | None = None
        self.elsewhere: Callable[[Sequence[Input]], Generator[Caption]] | None = None  # captions for us

    def to_standard_output(self) -> None:
        sys.stdout.flush()
        try:
            self._stream(sys.stdout.buffer, Path("standard output"))
        except PocketcapError as error:
            if not isinstance(error.__cause__, OSError):
                raise
            # Or Python would try the unwritten row again on its way out, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            # The reader has all that it wants, as with `| head`. Windows calls that EINVAL.
            if error.__cause__.errno not in (errno.EPIPE, errno.EINVAL):
                raise

    def to_file(self, path: Path, beam: int | None) -> None:
        from pocketcap.cli.resume import OutFile

        with writing(path):
            if path.exists() and not path.is_file():  # A device or a pipe has nothing to resume.
                with path.open("wb") as device:
                    self._stream(device, path)
                return
        manifest = self._captioner.bundle.manifest
        settings = {
            "format": self._kind,
            "model": _digest([manifest.lang, *sorted(manifest.files.values())]),
            "--beam": beam or manifest.search.beam,
            "--always": self._always,
            "--rescore": self.rescored_by,
            **dict.fromkeys(self.savers, True),
        }
        inputs = _digest(f"{typed}\0{os.path.realpath(typed)}" for typed in self._paths)
        out = OutFile(path, self._layout(for_excel=True), settings, inputs)
        with out.resume(self._photos, self._rows) as (file, earlier):
            if done := len(self._photos) - len(earlier.waiting):
                say(f"{path}: resuming: {done:,} of {len(self._photos):,} photos are done.")
            for row in earlier.failures:
                self._remark(row)
            self._write(file, path, out.layout, earlier.waiting, earlier.rows)

    def _layout(self, *, for_excel: bool) -> Layout:
        if self._kind == "jsonl":
            return JsonLines()
        if self._kind == "csv":
            return Csv(for_excel=for_excel)
        if self._kind == "coco":
            return Coco(photo.name for photo in self._photos)
        return BareText(self._photos[0].name) if self._one_file else Text()

    def _stream(self, file: BinaryIO, path: Path) -> None:
        layout = self._layout(for_excel=_is_new_file(file))
        _put(file, path, layout.header)
        self._write(file, path, layout, self._photos, 0)

    def _captions(self, photos: Iterable[Input]) -> Iterator[tuple[Input, Caption]]:
        named, read = tee(photos)
        results = self._captioner.caption_many((photo.read for photo in read), always=self._always)
        return zip(named, results, strict=True)

    def _rows(self, photos: Iterable[Input]) -> Iterator[Row]:
        return (result.row(photo.name) for photo, result in self._captions(photos))

    def _write(self, file: BinaryIO, path: Path, layout: Layout, photos: Sequence[Input], rows: int) -> None:
        pace = None if file.isatty() or self.speak else Pace(len(photos))
        away = self.elsewhere(photos) if self.elsewhere else None
        results = self._captions(photos) if away is None else zip(photos, away, strict=True)
        try:
            for photo, result in results:
                row = result.row(photo.name)
                self._remark(row)
                for save in self.savers.values():
                    save(photo, result)
                _put(file, path, (layout.separator if rows else b"") + layout.line(row))
                rows += 1
                if self.speak and result.status != "error":
                    self.speak(result.utterances())
                if pace:
                    pace.advance()
        except KeyboardInterrupt:
            _put(file, path, layout.footer)
            raise
        finally:
            if away is not None:
                away.close()
        _put(file, path, layout.footer)
        if self.failed and len(self._photos) > 1:
            say(f"{self.failed:,} of {len(self._photos):,} photos could not be read.")

    def _remark(self, row: Row) -> None:
        """Errors, and in text, which has no place for them, hedges and reasons too."""
        failed = row["status"] == "error"
        self.failed += failed
        if failed or (row["message"] and self._kind == "text"):
            name = f"{row['image']}: " if failed or not self._one_file else ""
            say(printable(f"{name}{row['message']}"))


class Pace:
    """Progress as a plain line now and then: a redrawn bar floods a screen reader, and a log."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._start = time.monotonic()
        self._next = 3.0

    def advance(self) -> None:
        self._done += 1
        if self._done == 1:  # the wait for it, such as a cluster's start, says nothing of the rest
            self._start = time.monotonic()
        spent = time.monotonic() - self._start
        if spent >= self._next and self._done < self._total:
            self._next = spent + min(spent, 30)
            left = spent / (self._done - 1) * (self._total - self._done)
            wait = f"{left / 60:.0f} min" if left >= 90 else f"{max(left, 1):.0f} s"
            say(f"{self._done:,} of {self._total:,} photos, about {wait} left")


def _put(file: BinaryIO, path: Path, data: bytes) -> None:
    with writing(path):
        file.write(data)
        file.flush()


def _is_new_file(file: BinaryIO) -> bool:
    """True for `> captions.csv`; false for a pipe, a terminal, or `>>` onto earlier rows."""
    with suppress(OSError):
        status = os.fstat(file.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]
