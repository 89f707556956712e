"""Old names, for the modules that have not yet moved to the catalogue."""

from .._progress import Progress
from .catalogue import DEFAULT, Results, What, groups
from .catalogue import selection as make_plan

__all__ = ["DEFAULT", "Results", "What", "checked_progress", "groups", "make_plan"]


def checked_progress(progress: Progress | None) -> Progress | None:
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of (done, total), not {type(progress).__name__}")
    return progress
