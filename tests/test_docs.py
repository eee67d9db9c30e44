import json
import re
import shlex

import pytest
import yaml
from conftest import ROOT

from mico_dqn_agent import cli
from mico_dqn_agent.runs.recipes import load_recipe
from mico_env import tasks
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


def test_the_guides_new_task_trains_and_scores(mico, tmp_path, monkeypatch):
    (tmp_path / "hover.py").write_text(blocks(ROOT / "docs" / "extending.md", "python")[1])
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    monkeypatch.setitem(tasks.CLASSES, "hover", "Hover")
    mico("train", "--out", tmp_path / "run", "--recipe", "naf", "--task", "hover", "--steps", 40_000)
    assert json.loads(mico("eval", tmp_path / "run", "--episodes", 20, "--json").stdout)["successes"] >= 16


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_shown_are_understood(mico, page, monkeypatch):
    """As far as their words: most would take minutes, or an arm."""
    seen = []
    monkeypatch.setattr(cli, "_execute", lambda arguments: seen.append(arguments) or 0)
    lines = re.findall(r"^(?:\./)?mico (.*)", "".join(blocks(page, "bash")), re.MULTILINE)
    for line in lines:
        assert mico(*shlex.split(line, comments=True)).returncode == 0, line
    for recipe in (getattr(arguments, "recipe", None) for arguments in seen):
        load_recipe(recipe or "default")
    assert len(seen) == len(lines)


def test_the_cell_page_shows_the_real_defaults():
    assert Cell.model_validate(yaml.safe_load(blocks(ROOT / "docs" / "cell.md", "yaml")[0])) == Cell()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
