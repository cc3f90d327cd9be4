"""See how a vision-language model mixes up the images in a prompt. See docs/python.md."""

from ._errors import Error, LinkError, OutOfMemoryError, UsageError
from ._model import Model, Settings
from ._results import Audit, Check, Comparison, Probe, Reply, Step, Trace

__all__ = [
    "Audit",
    "Check",
    "Comparison",
    "Error",
    "LinkError",
    "Model",
    "OutOfMemoryError",
    "Probe",
    "Reply",
    "Settings",
    "Step",
    "Trace",
    "UsageError",
]
