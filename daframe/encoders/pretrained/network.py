"""A transformers model, loaded for inference."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from daframe.encoders.pretrained.hub import ModelFiles, first_line
from daframe.errors import DaframeError

#: These keep transformers from reaching the network and from running a model's own code.
SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
#: How many times larger a batch is on a GPU. On a CPU, small batches stay in its cache and are as fast as large ones.
GPU_BATCH_FACTOR = 16


def choose_device(device: str) -> Any:
    import torch

    if device == "auto" and torch.cuda.is_available():
        device = "cuda"
    elif device == "auto":
        device = "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise DaframeError(f"encoder.device={device} can't be used: {first_line(error)}") from error


def choose_dtype(precision: str, device: Any) -> Any:
    """`auto` is bfloat16 only where the hardware has instructions for it: emulated, it is slower than float32."""
    import torch

    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and _cpu_computes_in_bfloat16()
    return torch.bfloat16 if native else torch.float32


def _cpu_computes_in_bfloat16() -> bool:
    """torch does so through oneDNN, which a user may confine to older instructions."""
    import torch

    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(name in limit for name in ("BF16", "FP16", "AMX", "AVX10", "ALL", "DEFAULT"))
    return allowed and torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_bf16", False)


@contextmanager
def loading(files: ModelFiles, kind: str) -> Iterator[None]:
    """Keeps transformers' progress bars and reports quiet, and turns its many kinds of error into one message."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except DaframeError:
        raise
    except Exception as error:
        raise DaframeError(f"{files.name} can't be loaded as an encoder of {kind}s: {first_line(error)}") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def load_network(files: ModelFiles, kind: str, device: str, precision: str) -> Any:
    """The part of the model that reads this kind of input, without any head."""
    from transformers import AutoModel

    place = choose_device(device)
    model, report = AutoModel.from_pretrained(
        files.folder, dtype=choose_dtype(precision, place), use_safetensors=True, output_loading_info=True, **SAFELY
    )
    # transformers fills absent weights with random numbers. The pooler's are never used here.
    if absent := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise DaframeError(f"The weights of {files.name} lack {len(absent)} of its parameters, such as {absent[0]}.")
    tower, wanted_input = ("text_model", "input_ids") if kind == "text" else ("vision_model", "pixel_values")
    if hasattr(model, tower):
        model = getattr(model, tower)
    elif model.main_input_name != wanted_input:
        raise DaframeError(f"{files.name} doesn't take {kind}s. Name one that does, or leave encoder.model empty.")
    elif getattr(model.config, "is_encoder_decoder", False):
        model = model.get_encoder()
    if place.type == "cpu":
        _prefer_onednn(model)
    return model.to(place).eval()


def _prefer_onednn(model: Any) -> None:
    """torch multiplies float32 with MKL, which on AMD's processors with AVX-512 has half oneDNN's speed."""
    import torch

    is_amd = "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    if model.dtype == torch.float32 and is_amd and has_avx512 and torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                layer.register_forward_pre_hook(lambda _, inputs: inputs[0].to_mkldnn())
                layer.register_forward_hook(lambda _, inputs, output: output.to_dense())
