"""Run an ONNX graph."""

import re
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from pocketcap.errors import BundleError, PocketcapError

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def gpu_number(device: str) -> int | None:
    """None for the CPU."""
    if device == "cpu":
        return None
    if not (named := re.fullmatch(r"cuda(?::([0-9]{1,3}))?", device)):
        raise PocketcapError(f'no device named "{device}". Use cpu, cuda, or for a second GPU cuda:1.')
    return int(named[1] or 0)


def require_device(device: str) -> None:
    if gpu_number(device) is not None and _CUDA not in onnxruntime.get_available_providers():
        raise PocketcapError(
            f'"{device}" needs ONNX Runtime\'s build for GPUs. '
            "Run: pip uninstall onnxruntime && pip install onnxruntime-gpu"
        )


class Graph:
    """A graph on one thread, which several threads may call at once.

    More threads are spent on more photos, never inside one: that scales better, and no sum changes
    its order with the number of threads.
    """

    def __init__(self, source: Path | bytes, device: str = "cpu") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._name = source if isinstance(source, Path) else "the model"
        gpu = gpu_number(device)
        providers = [_CPU] if gpu is None else [(_CUDA, {"device_id": gpu}), _CPU]
        try:
            # Or it would report on standard output that it has fallen back to the CPU.
            self._session = onnxruntime.InferenceSession(source, options, providers, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no other base class
            raise BundleError(f"{self._name}: not a graph that ONNX Runtime can run: {error}") from error
        if gpu is not None and _CUDA not in self._session.get_providers():
            raise PocketcapError(f'ONNX Runtime cannot use "{device}". Check the driver, CUDA and cuDNN.')
        self.inputs: dict[str, list[int | str]] = {x.name: x.shape for x in self._session.get_inputs()}
        self.outputs: dict[str, list[int | str]] = {x.name: x.shape for x in self._session.get_outputs()}

    def __call__(self, **arrays: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """The outputs by name. Arrays that the graph has no use for are left out."""
        try:
            results = self._session.run(None, {name: arrays[name] for name in self.inputs})
        except Exception as error:
            raise BundleError(f"{self._name}: does not fit the rest of the model: {error}") from error
        return dict(zip(self.outputs, results, strict=True))
