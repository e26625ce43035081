"""Finding and reading `workbench.toml`."""

import re
import tomllib
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

import msgspec

from classifiers.detectors.registry import MODES
from classifiers.engine.context import Context
from classifiers.rules.checking import flaw_in
from classifiers.settings import Rule, Settings
from workbench import trust
from workbench.errors import WorkbenchError

SETTINGS_FILE = "workbench.toml"
DEFAULT_WORKSPACE = Path(".workbench")

_RULE_HEADER = re.compile(r"\s*\[\[\s*rules\s*\]\]")


def load_settings(path: Path | None) -> Settings:
    """The settings in a file, with its paths made absolute; the defaults for no file."""
    if path is None:
        return Settings()
    try:
        source = path.read_text("utf-8-sig")
        tables = tomllib.loads(source)
        _check_rules(tables.get("rules"), path, source)
        settings = msgspec.convert(tables, Settings)
    except OSError as error:
        raise WorkbenchError(f"{path} cannot be read: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise WorkbenchError(f"{path} is not valid TOML: {error}.") from None
    except msgspec.ValidationError as error:
        raise WorkbenchError(f"{path}: {_explain(str(error))}") from None
    return _anchored(settings, path)


def context_from(path: Path | None) -> Context:
    """The context for a settings file. It is shared until the settings or a detector change."""
    settings = load_settings(path)
    allowed = trust.runnable(settings.detectors)
    # A mode that is muted may be that of a detector which does not run.
    muted = settings.muted if allowed == settings.detectors else set(settings.muted) & set(MODES)
    settings = msgspec.structs.replace(settings, detectors=allowed, muted=tuple(sorted(muted)))
    edited = tuple(Path(detector).stat().st_mtime_ns for detector in settings.detectors)
    return _context(msgspec.json.encode(settings), path, edited)


def refusals(path: Path | None) -> list[str]:
    """A sentence for each Python file of some settings that does not run, for want of leave."""
    settings = load_settings(path)
    return list(map(trust.refusal, trust.withheld((*settings.detectors, *settings.importers))))


@lru_cache(maxsize=4)
def _context(encoded: bytes, path: Path | None, edited: tuple[int, ...]) -> Context:
    context = Context(msgspec.json.decode(encoded, type=Settings))
    for mode in context.settings.muted:
        if mode not in context.modes:
            advice = nearest_words(mode, list(context.modes))
            raise WorkbenchError(f"{path}: `muted` names {mode!r}, which is no mode.{advice}")
    return context


def _check_rules(tables: object, path: Path, source: str) -> None:
    """Refuse a bad rule by its id, its line and its key."""
    lines = [
        number for number, line in enumerate(source.splitlines(), 1) if _RULE_HEADER.match(line)
    ]
    seen = set()
    for index, table in enumerate(tables if isinstance(tables, list) else ()):
        name = (
            repr(table["id"])
            if isinstance(table, dict) and "id" in table
            else f"number {index + 1}"
        )
        place = f"{path}{f', line {lines[index]}' if index < len(lines) else ''}: rule {name}"
        try:
            rule = msgspec.convert(table, Rule)
        except msgspec.ValidationError as error:
            cause = str(error).replace("`$.", "`").replace("Object contains", "It has the")
            raise WorkbenchError(f"{place}: {cause[0].lower()}{cause[1:]}.") from None
        if flaw := flaw_in(rule) or (
            ("id", "an earlier rule has it too") if rule.id in seen else None
        ):
            raise WorkbenchError(f"{place}, `{flaw[0]}`: {flaw[1]}.")
        seen.add(rule.id)


def _anchored(settings: Settings, path: Path) -> Settings:
    """Read relative paths from the file's own folder."""
    folder = path.absolute().parent
    code = {
        key: tuple(str(folder / Path(name).expanduser()) for name in getattr(settings, key))
        for key in ("detectors", "importers")
    }
    for key, file in ((key, file) for key, files in code.items() for file in files):
        if not Path(file).is_file():
            raise WorkbenchError(f"{path}: `{key}` names {file}, which is not a file.")
    local = folder / Path(settings.embedding_model).expanduser()
    return msgspec.structs.replace(
        settings,
        **code,
        embedding_model=str(local) if local.is_dir() else settings.embedding_model,
    )


def _explain(message: str) -> str:
    """Put a validation error in the file's own terms."""
    cause, _, place = message.partition(" - at `$.")
    place = place.rstrip("`")
    unknown = re.fullmatch("Object contains unknown field `(.*)`", cause, re.DOTALL)
    if not unknown:
        return f"`{place}` is wrong: {cause[0].lower()}{cause[1:]}."
    table = getattr(Settings(), place) if place else Settings()
    name = f"{place}.{unknown[1]}".lstrip(".")
    return (
        f"there is no setting `{name}`.{nearest_words(unknown[1], list(table.__struct_fields__))}"
    )


def nearest_words(name: str, known: list[str]) -> str:
    """Advice for a name that is not known, with a space before it."""
    close = get_close_matches(name, known, n=1)
    return f" Did you mean `{close[0]}`?" if close else f" The choices are: {', '.join(known)}."
