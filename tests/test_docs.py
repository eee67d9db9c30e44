import re

import pytest
import yaml
from conftest import ROOT

from mico_env.cell import Cell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_python_examples_run(mico, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert mico("export").returncode == 0
    examples = [block for page in PAGES for block in blocks(page, "python")]
    assert examples
    for example in examples:
        exec(example, {})


def test_the_cell_page_shows_the_real_defaults():
    assert Cell.model_validate(yaml.safe_load(blocks(ROOT / "docs" / "cell.md", "yaml")[0])) == Cell()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
