import json
from html.parser import HTMLParser

import numpy as np
import pytest
from conftest import (
    TINY,
    assert_refused,
)

from mico_dqn_agent.evaluation.trial_results import Results
from mico_env.environment import Environment
from mico_env.episode import Episode


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def trials(tmp_path):
    results = Results(tmp_path / "trials", "bench")
    for count, outcome in ((3, "lifted"), (1, "halted")):
        images = np.full((count, 64, 64), 50 * np.arange(count)[:, None, None], np.uint8)
        arm = np.zeros((count, 6)), np.zeros(count, bool), np.arange(1, count)
        results.add_trial(Episode(images, *arm, times=1.0 + np.arange(count), q_values=np.ones((count, 14))), outcome)
    results.add_intervention("<b>the user</b> stopped it")
    return results.folder


def test_a_page_compares_runs_and_trials_and_keeps_names_as_text(mico, tmp_path, trials):
    run, out = tmp_path / "<script>$é", tmp_path / "report.html"
    assert mico("train", "--out", run, "--steps", 600, "--device", "cpu", *TINY).returncode == 0
    for names in ((trials,), (run, "default", trials)):  # the second replaces the first
        assert mico("report", *names, "--episodes", 3, "--suites", "sphere", "area", "--out", out).returncode == 0
    page = Page(out)
    assert not page.tags & {"script", "b", "link"} and all(url.startswith("data:image/") for url in page.sources)
    assert len(page.sources) >= 16
    for words in ("<script>$é", "<b>the user</b>", "3 of 3", "0 of 3", "lifted 1 of 2", "worlds: 8"):
        assert words in page.text


def test_bad_input_loses_nothing(mico, tmp_path, trials):
    (out := tmp_path / "notes.html").write_text("mine")
    assert_refused(mico("report", "default", "--out", out), "no earlier report")
    assert out.read_text() == "mine"
    assert_refused(mico("report", "default", "--out", "/proc/report.html"), "cannot write")
    assert_refused(mico("report", "default", "--out", tmp_path), "is a folder")
    words = "--out", tmp_path / "report.html"
    assert_refused(mico("report", tmp_path / "missing", *words), "no such run")
    (trials / "episode-001.npz").write_bytes((trials / "episode-001.npz").read_bytes()[:200])
    assert_refused(mico("report", trials, *words), "episode-001.npz: damaged")
    summary = json.loads((trials / "trials.json").read_text())
    (trials / "trials.json").write_text(json.dumps({**summary, "format": 2}))
    assert_refused(mico("report", trials, *words), "upgrade")
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("heights", "shift", "closed", "outcome"),
    [
        ((0, 0.05, 0), 0.1, True, "dropped"),
        ((0, 0.05, 0.08), 0.1, True, "timed out"),
        ((0, 0, 0), 0.05, True, "knocked"),
        ((0, 0, 0), 0.01, True, "missed"),
        ((0, 0, 0), 0.0, False, "timed out"),
    ],
)
def test_failures_are_told_apart(heights, shift, closed, outcome):
    cube = np.column_stack(([0, 0, shift], np.zeros(3), heights))
    episode = Episode(*np.zeros((2, 3)), np.array([False, closed, closed]), np.zeros(3), points=cube[:, None])
    assert Environment().task.failure(episode) == outcome
