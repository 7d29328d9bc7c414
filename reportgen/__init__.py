"""Branded validation reports for binary classifiers."""

from typing import TYPE_CHECKING, Any

from reportgen.errors import ConfigError, DataError, OutputError, ReportgenError, SetupError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.pipeline import Built, Results, build, evaluate

__all__ = [
    "Built",
    "ConfigError",
    "DataError",
    "OutputError",
    "ReportgenError",
    "Results",
    "SetupError",
    "__version__",
    "build",
    "evaluate",
]


def __getattr__(name: str) -> Any:
    """Load the pipeline on first use, so that `reportgen --help` does not wait for numpy."""
    if name in __all__:
        from reportgen import pipeline

        return getattr(pipeline, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
