"""What loading and running a Hugging Face model needs, whatever it is for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._arguments import brief
from ._extras import needs_extra

# What configurations call the number of positions.
_WINDOWS = ("max_position_embeddings", "max_seq_len", "max_target_positions", "context_length", "seq_length")


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """0 leaves PyTorch's own setting."""
    with needs_extra("models"):
        import torch

    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def usable_device(device: Any) -> Any:
    """The `torch.device`, once a tensor has been there and back."""
    import torch

    try:
        torch.zeros(1, device=torch.device(device)).cpu()
    except Exception as error:  # Each backend has its own, from AssertionError to ImportError.
        raise ValueError(f"PyTorch cannot use the device {brief(device)}: {first_line(error)}") from None
    return torch.device(device)


@contextmanager
def loading(model: str) -> Iterator[None]:
    """The loaders raise errors of many kinds, some of them pages long."""
    try:
        yield
    except Exception as error:
        own_code = "trust_remote_code" in str(error)
        cause = "it needs code of its own, which randlang never runs" if own_code else first_line(error)
        raise ValueError(f"cannot load the model {model}: {cause}") from error


def first_line(error: Exception) -> str:
    return (str(error).strip() or repr(error)).splitlines()[0]


def positions_of(model: Any) -> int:
    """The most tokens that it takes at once."""
    for name, table in model.named_modules():
        # RoBERTa and its kin count positions from after the padding token.
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None:
            return int(table.num_embeddings - table.padding_idx - 1)
    config = model.config.get_text_config()
    sizes = (getattr(config, name, None) for name in _WINDOWS)
    return next((size for size in sizes if isinstance(size, int) and size > 0), 1 << 30)
