import pytest

from workbench.config import context_from, load_settings
from workbench.errors import WorkbenchError
from workbench.store.workspace import Workspace


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("muted = [", "is not valid TOML"),
        ("mutted = []", "there is no setting `mutted`. Did you mean `muted`?"),
        ("[comparison]\nignorecase = true", "`comparison.ignorecase`. Did you mean `ignore_case`?"),
        ("[thresholds]\nsimilar = 2", "`thresholds.similar` is wrong"),
        ('[effects]\nsend = "writes"', "'writes'"),
        ('[results]\nfailed = ["("]', "is not a regular expression"),
        ('muted = ["loops"]', "which is no mode. Did you mean `loop`?"),
        ('detectors = ["mine.py"]', "mine.py, which is not a file"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, cause):
    path = tmp_path / "workbench.toml"
    path.write_text(text)
    with pytest.raises(WorkbenchError) as raised:
        context_from(path)
    assert str(path) in str(raised.value)
    assert cause in str(raised.value)


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "mine.py").touch()
    (tmp_path / "model").mkdir()
    path = tmp_path / "workbench.toml"
    path.write_text('detectors = ["mine.py"]\nembedding_model = "model"', "utf-8-sig")
    settings = load_settings(path)
    assert settings.detectors == (str(tmp_path / "mine.py"),)
    assert settings.embedding_model == str(tmp_path / "model")


def test_the_nearest_file_is_in_force(tmp_path, monkeypatch):
    workspace = tmp_path / "project" / ".workbench"
    workspace.mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert Workspace(workspace).settings_file is None
    for folder in (tmp_path, workspace.parent, workspace):
        (folder / "workbench.toml").touch()
        assert Workspace(workspace).settings_file == folder / "workbench.toml"
