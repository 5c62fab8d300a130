"""An earlier pocketcap's captioner, in the same process as today's, so that one clock times them both."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _unload() -> dict[str, Any]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "pocketcap"}


def earlier_captioner(checkout: Path, tier: str, jpeg: bytes) -> Callable[..., Any]:
    """It captions `jpeg` here, so that all its late imports are from `checkout` too."""
    source, today = checkout.resolve() / "src", _unload()
    sys.path.insert(0, str(source))
    try:
        package = importlib.import_module("pocketcap")
        if not Path(str(package.__file__)).is_relative_to(source):
            sys.exit(f"{checkout}: holds no src/pocketcap.")
        caption: Callable[..., Any] = package.Captioner.load(tier=tier, threads=1).caption
        caption(jpeg)
        return caption
    finally:
        sys.path.remove(str(source))
        _unload()
        sys.modules.update(today)
