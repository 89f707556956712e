"""Results that stay on a GPU."""

from typing import Any

from . import _core
from ._tables import printable

_DLPACK_CUDA = 2


def device_name(device: Any) -> str:
    """A name as it is, and a torch.device by its name."""
    return device if device == "cpu" else printable(str(device))


class DeviceArray:
    """A float64 array on a CUDA card. The `from_dlpack` of PyTorch or JAX takes it without a copy."""

    def __init__(self, core: _core.DeviceArray, shape: tuple[int, ...]) -> None:
        self._core, self.shape = core, shape

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._core.card

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        # The work is finished, so no stream need wait.
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray can only be shared on its own card: copy it afterwards")
        return self._core.capsule(self.shape)

    def __repr__(self) -> str:
        return f"<DeviceArray of shape {self.shape} on cuda:{self._core.card}>"
