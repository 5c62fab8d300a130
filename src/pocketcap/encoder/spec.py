"""The settings of the default encoder. A decoder needs exactly these, so a stored spec stays buildable."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass

REPOSITORY = "facebook/dinov2-small"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
PATCH = 14
WIDTH = 384
LAYERS = 12
HEAD = 64  # the width of an attention head
ADAPTER_DIGITS = 16


@dataclass(frozen=True)
class EncoderSpec:
    """DINOv2-small on a photo squeezed to `size` pixels: its class token, then `grid` x `grid` cells."""

    size: int
    grid: int
    exact: bool = False  # nearly always the same bits on any CPU or browser, but slower: see fused_exact.py
    name: str = REPOSITORY
    sha256: str = WEIGHTS_SHA256
    # Any change to the graph that changes its features takes a new number. The default is the first,
    # because the oldest stored recipes name none.
    version: int = 1
    adapter: str = ""  # the start of its SHA-256: see adapters.py

    def __post_init__(self) -> None:
        if self.name != REPOSITORY or self.version not in (1, 2):
            raise ValueError(f"name: this pocketcap cannot build {self.name}, version {self.version}")
        if not PATCH <= self.size <= 37 * PATCH or self.size % PATCH:
            raise ValueError(f"size must be a multiple of {PATCH}, up to {37 * PATCH}")
        if not 1 <= self.grid <= self.size // PATCH:
            raise ValueError(f"grid must be from 1 to the {self.size // PATCH} patches a side")
        if self.adapter and not re.fullmatch(f"[0-9a-f]{{{ADAPTER_DIGITS}}}", self.adapter):
            raise ValueError(f'adapter must be "" or {ADAPTER_DIGITS} hexadecimal digits')

    @property
    def shape(self) -> tuple[int, int]:
        return 1 + self.grid**2, WIDTH

    @property
    def key(self) -> str:
        """A file name that no other spec has."""
        settings = {name: value for name, value in asdict(self).items() if value}
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        return f"dinov2-small-{self.size}-{digest[:10]}"
