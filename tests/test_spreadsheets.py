"""metrics.csv and sweep.csv, after a spreadsheet has saved them."""

import csv
import json
from contextlib import closing

import pytest
from conftest import assert_refused

from mico_dqn_agent.runs.metrics import Metrics, read_metrics
from mico_dqn_agent.runs.run import Run
from mico_env.settings import InputError

# Each is a file, and the row that a resumed training adds to it.
SAVED = {
    "ours": (b"steps,seconds\n640,0.5\n5120,2.125\n", b"6000,3.5\n"),
    "excel": (b"\xef\xbb\xbfsteps,seconds\r\n640,0.5\r\n5120,2.125\r\n", b"6000,3.5\r\n"),
    "german": (b"steps;seconds;Notiz\r\n640;0,5;sch\xf6n\r\n5.120;2,125;\r\n", b"6000;3,5;\r\n"),
    "exponent": (b"steps;seconds;mean_q\n640;0,5;7.1e-05\n5120;2,125;nan\n", b"6000;3,5;nan\n"),
    "quoted commas": (b'steps,seconds\n640,"0,5"\n5120,"2,125"\n', b'6000,"3,5"\n'),
    "formatted": (b"Steps\tSeconds\n6.4E+02\t50%\n5,120\t2.125\n", b"6000\t3.5\n"),
    "annotated": (
        b'My run\n\nnote,steps,seconds\n"a,\nb",5120,2.125\n=A1,640,0.5\n,,\n,Mean,1.3\n',
        b",6000,3.5\n",
    ),
}


def resume(folder, steps=5120):
    with closing(Metrics(folder, steps)) as metrics:
        metrics.write({"steps": 6000, "seconds": 3.5})
    return (folder / "metrics.csv").read_bytes()


@pytest.mark.parametrize("name", SAVED)
def test_saved_metrics_are_read_and_continued_in_their_style(tmp_path, name):
    saved, added = SAVED[name]
    (tmp_path / "metrics.csv").write_bytes(saved)
    assert resume(tmp_path) == saved + added
    columns = read_metrics(tmp_path, ("steps", "seconds"))
    assert (columns["steps"].tolist(), columns["seconds"].tolist()) == ([640, 5120, 6000], [0.5, 2.125, 3.5])


@pytest.mark.parametrize(
    ("saved", "kept"),
    [
        (b'"steps","seconds"\n"640","0.5"', b"steps,seconds\n640,0.5\n"),
        (b"steps,seconds\n640,0.5\n51", b"steps,seconds\n640,0.5\n"),
        (b"steps,seconds,note\n5760,3,\n5800,3.1,killed\n", b"steps,seconds,note\n,,killed\n"),
    ],
)
def test_only_numbers_from_after_the_checkpoint_go(tmp_path, saved, kept):
    (tmp_path / "metrics.csv").write_bytes(saved)
    assert resume(tmp_path).partition(b"6000")[0] == kept


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("steps,seconds\n640,0.5\n".encode("utf-16"), "save it as CSV in UTF-8"),
        (b'steps,seconds,note\n640,0.5,"open\n1280,1,\n', "quotation mark"),
        (b"steps,seconds,steps\n640,0.5,1\n", "two columns"),
        (b"steps;seconds\n640;0,5\n1.280;0.75\n", "both decimal points and commas"),
        (b"steps;seconds\n5.120;3\n", "whole number"),
    ],
)
def test_an_unclear_file_is_refused_and_kept(tmp_path, saved, cause):
    (tmp_path / "metrics.csv").write_bytes(saved)
    with pytest.raises(InputError, match=cause):
        resume(tmp_path)
    assert (tmp_path / "metrics.csv").read_bytes() == saved


def finished_run(folder):
    folder.mkdir(parents=True)
    Run.plan(folder, resume=False).write_settings()
    (folder / "eval.json").write_text(json.dumps({"steps": 320, "seconds": 1.5}))


def test_a_resumed_sweep_keeps_every_row_and_note(mico, tmp_path):
    finished_run(tmp_path / "default-0")
    saved = b"\xef\xbb\xbfrun;seed;steps;seconds;note\r\nno-td-7;7;320;2,5;best\r\n"
    (tmp_path / "sweep.csv").write_bytes(saved)
    for _ in range(2):
        assert mico("sweep", "--out", tmp_path, "--resume").returncode == 0
        assert (tmp_path / "sweep.csv").read_bytes() == saved + b"default-0;0;320;1,5;\r\n"
    (tmp_path / "sweep.csv").write_text("my own list")
    assert_refused(mico("sweep", "--out", tmp_path, "--resume", "--seeds", 0, 1), "headings")
    assert (tmp_path / "sweep.csv").read_text() == "my own list"


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a"])
def test_a_sweep_writes_no_formula(mico, tmp_path, name):
    (recipe := tmp_path / f"{name}.yaml").write_text("extends: default")
    finished_run(tmp_path / "out" / f"{name}-0")
    for _ in range(2):
        assert mico("sweep", "--out", tmp_path / "out", "--recipes", recipe, "--resume").returncode == 0
    rows = csv.DictReader((tmp_path / "out" / "sweep.csv").read_text().splitlines())
    assert [row["run"] for row in rows] == [f"'{name}-0"]
