"""How long work tells whoever started it what is going on."""

from typing import Protocol


class Progress(Protocol):
    def say(self, text: str) -> None: ...

    def advance(self, task: str, done: int, total: int) -> None: ...


class Silence:
    def say(self, text: str) -> None:
        pass

    def advance(self, task: str, done: int, total: int) -> None:
        pass
