"""The errors that a user can mend."""

from importlib import import_module
from types import ModuleType


class DialogkitError(Exception):
    """A failure whose one-line message gives the cause and the remedy."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an optional extra installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise DialogkitError(
            f"This needs {module}, which is not installed. "
            f'In the dialogkit clone, run: pip install ".[{extra}]"'
        ) from error
