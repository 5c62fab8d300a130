"""Where torch runs, and in which precision."""

import torch

from pocketcap.errors import PocketcapError


def pick_device(name: str = "auto") -> torch.device:
    """`auto` is a GPU where there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise PocketcapError(f'torch has no device "{name}" here. Use auto, cpu or cuda.') from error
    return device


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit float that halves a step here. On a processor without one, it would be far slower."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else None


def precision(device: torch.device, mixed: bool) -> torch.autocast:
    half = half_precision(device) if mixed else None
    return torch.autocast(device.type if half else "cpu", half, enabled=half is not None)


def device_of(model: torch.nn.Module) -> torch.device:
    return next(model.parameters()).device
