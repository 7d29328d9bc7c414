"""Branded validation, monitoring and business reports on models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import (
    ConfigError,
    DataError,
    DeliveryError,
    OutputError,
    ReportgenError,
    SetupError,
    SigningError,
    VerificationError,
)
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.bundle.signing import Verification, sign
    from reportgen.delivery.levels import send
    from reportgen.delivery.sending import Delivery
    from reportgen.pipeline import Built, Results, evaluate
    from reportgen.recomputation import verify
    from reportgen.selection.selecting import Selection, select
    from reportgen.split.building import BuiltSplit, build

__all__ = [
    "Built",
    "BuiltSplit",
    "ConfigError",
    "DataError",
    "Delivery",
    "DeliveryError",
    "OutputError",
    "ReportgenError",
    "Results",
    "Selection",
    "SetupError",
    "SigningError",
    "Verification",
    "VerificationError",
    "__version__",
    "build",
    "evaluate",
    "select",
    "send",
    "sign",
    "verify",
]
_HOMES = {
    "BuiltSplit": "split.building",
    "Delivery": "delivery.sending",
    "Selection": "selection.selecting",
    "Verification": "bundle.signing",
    "build": "split.building",
    "select": "selection.selecting",
    "send": "delivery.levels",
    "sign": "bundle.signing",
    "verify": "recomputation",
}


def __getattr__(name: str) -> Any:
    """Load the pipeline on first use, so that `reportgen --help` does not wait for numpy."""
    if name in __all__:
        from reportgen.memory import seldom_collecting

        with seldom_collecting():
            return getattr(import_module(f"reportgen.{_HOMES.get(name, 'pipeline')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
