import re
from pathlib import Path

from icaneuro.api.reference import reference

DOCS = Path(__file__).parents[2] / "docs"


def test_the_tutorial_runs(tmp_path, monkeypatch):
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    exec(compile(code, "tutorial.md", "exec"), {})
    assert {path.name for path in tmp_path.iterdir()} == {"networks.nii.gz", "report.html"}


def test_the_reference_is_in_step_with_the_docstrings():
    remedy = "Run: python -m icaneuro.api.reference > docs/reference.md"
    assert (DOCS / "reference.md").read_text(encoding="utf-8") == reference() + "\n", remedy
