"""The Python blocks of each page run in order, in one namespace."""

import re
import shutil
from pathlib import Path

import pytest

import structkern

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), flags=re.M | re.S))
}


@pytest.mark.parametrize("page", PAGES)
def test_snippets_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(PAGES[page], start=1):
        exec(compile(block, f"{page}, block {number}", "exec"), namespace)


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^::: structkern\.(\w+)", (ROOT / "docs/api.md").read_text("utf-8"), flags=re.M)
    assert sorted(listed) == sorted(structkern.__all__)
