"""Find out why tool-using LLM agents fail: paths in, pandas frames out."""

from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.api import Results, allow_code, analyze, import_logs, load

__all__ = ["Results", "WorkbenchError", "allow_code", "analyze", "import_logs", "load"]


def __getattr__(name: str) -> Any:
    # The command line imports this package too, and must not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    from workbench import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
