"""Outputs are checked before the work, and nothing of the user's is lost."""

from pathlib import Path

import pytest

from mico_dqn_agent.runs.run import Run
from mico_dqn_agent.system.files import check_new_file, check_unused
from mico_env.settings import InputError

UNWRITABLE = Path("/proc")  # even for root, whom permissions do not stop


def test_checking_an_output_leaves_nothing(tmp_path):
    check_unused(tmp_path)
    check_unused(tmp_path / "new" / "deep")
    check_new_file(tmp_path / "new.gif")
    with Run.plan(tmp_path / "new" / "run", resume=False).claim(resume=False):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("check", "name", "cause"),
    [
        (check_unused, ".", "already exists"),
        (check_unused, "notes.txt", "already exists"),
        (check_unused, "notes.txt/run", "cannot write: Not a directory"),
        (check_unused, "new/" + "x" * 300, "cannot write: File name too long"),
        (check_unused, UNWRITABLE / "run", "cannot write"),
        (check_new_file, "notes.txt", "already exists"),
        (check_new_file, "new/a.gif", "no such folder"),
        (check_new_file, UNWRITABLE / "a.gif", "cannot write"),
    ],
)
def test_a_bad_output_is_refused(tmp_path, check, name, cause):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=cause):
        check(tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]
