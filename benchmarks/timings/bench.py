"""The corpora and workspaces that the rows share, made once and kept."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timings.corpora import write_office
from benchmarks.timings.processes import WORKBENCH, Cost, timed
from classifiers.text.embedding import tool_text
from workbench.importers.files.logfile import LogFile
from workbench.importers.side_files.loading import load_catalogue

Writer = Callable[[Path, Path, int], None]
_WARM = """import sys
from classifiers.text import embedding, language
embedding.Embedder().embed(sys.argv[1:])
language.language_of("Guten Morgen")"""


class Bench:
    """A data folder to copy from, and a folder to keep things in."""

    def __init__(self, data: Path, keep: Path) -> None:
        self.data = data
        self.keep = keep
        self.office_tools = data / "office" / "tools.json"
        self.tau_tools = data / "tau-bench" / "airline-tools.json"
        keep.mkdir(parents=True, exist_ok=True)

    def corpus(self, name: str, write: Writer, size: int) -> Path:
        """A corpus, written now unless it was kept."""
        path = self.keep / name.format(size)
        if not path.exists():
            draft = path.with_name(f"draft-{path.name}")
            shutil.rmtree(draft, ignore_errors=True)
            write(self.data, draft, size)
            draft.rename(path)
        return path

    def office(self, size: int) -> Path:
        """A folder of office runs with this many trajectories."""
        return self.corpus("office-{}", write_office, size)

    def office_workspace(self, size: int) -> Path:
        """The workspace of that folder, brought up to date."""
        self.import_again(corpus := self.office(size), self.office_tools)
        return self.workspace_of(corpus)

    def workspace_of(self, corpus: Path) -> Path:
        """Where a corpus is imported to."""
        return self.keep / "workspaces" / corpus.stem

    def import_again(self, corpus: Path, tools: Path, **environment: str) -> Cost:
        """Import into the corpus's workspace as it stands, which also brings it up to date."""
        workspace = self.workspace_of(corpus)
        return timed(
            *WORKBENCH, "import", corpus, "--tools", tools, "--workspace", workspace, **environment
        )

    def import_afresh(self, corpus: Path, tools: Path) -> Cost:
        """Import into an empty workspace, with only the tools' vectors and the models cached."""
        texts = [tool_text(tool) for tool in load_catalogue((LogFile(str(tools)),)).tools]
        warm = self.keep / "vectors"
        # In a process of its own, which takes the model's memory away with it.
        timed(sys.executable, "-c", _WARM, *texts, WORKBENCH_CACHE=str(warm))
        shutil.rmtree(self.workspace_of(corpus), ignore_errors=True)
        with TemporaryDirectory() as vectors:
            shutil.copytree(warm, vectors, dirs_exist_ok=True)
            return self.import_again(corpus, tools, WORKBENCH_CACHE=vectors)


def megabytes(path: Path) -> float:
    """The size of a file, or of everything in a folder."""
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files) / 2**20
