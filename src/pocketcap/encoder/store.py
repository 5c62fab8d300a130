"""Build each encoder graph once, and keep it in the user's cache folder."""

import os
from pathlib import Path

from pocketcap.atomic import write_bytes
from pocketcap.encoder.backbone import BackboneSpec
from pocketcap.encoder.spec import EncoderSpec
from pocketcap.errors import BundleError
from pocketcap.graphs import Graph


def cache_folder() -> Path:
    if named := os.environ.get("POCKETCAP_CACHE"):
        return Path(named)
    from platformdirs import user_cache_path

    return user_cache_path("pocketcap", appauthor=False)


def encoder_file(spec: EncoderSpec | BackboneSpec, folder: Path | None = None, *, int8: bool = True) -> Path:
    """The cached graph. `folder` holds the published weights, for a machine that has no network."""
    if isinstance(spec, BackboneSpec):
        raise BundleError(f"the model holds no graph of its encoder, {spec.backbone}.")
    cache = cache_folder() / "encoders"
    path = cache / f"{spec.key}-{'int8' if int8 else 'float'}.onnx"
    if not path.exists():
        # Imported here, because every later start is faster without them.
        from safetensors.numpy import load

        from pocketcap.encoder.adapters import adapt
        from pocketcap.encoder.graph import build_encoder
        from pocketcap.encoder.weights import read_weights

        model = build_encoder(adapt(load(read_weights(spec, folder, cache)), spec), spec, int8=int8)
        write_bytes(path, model.SerializeToString())
    return path


def open_encoder(
    spec: EncoderSpec | BackboneSpec, folder: Path | None = None, *, int8: bool = True, device: str = "cpu"
) -> Graph:
    path = encoder_file(spec, folder, int8=int8)
    try:
        return Graph(path, device)
    except BundleError:
        path.unlink(missing_ok=True)  # only a cache: build it again
        return Graph(encoder_file(spec, folder, int8=int8), device)
