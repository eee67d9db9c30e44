"""An early Ctrl-C ends a command with one line, wherever it lands."""

import importlib
import signal
import time

import pytest

from mico_dqn_agent.system.interrupt import prompt_interrupt

PATIENCE = 60  # s


def test_an_import_finishes_first(tmp_path, monkeypatch):
    (tmp_path / "fragile.py").write_text(
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept BaseException:\n    raise SystemExit"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(KeyboardInterrupt), prompt_interrupt():
        importlib.import_module("fragile")
        time.sleep(PATIENCE)


def test_one_in_a_finalizer_is_not_lost(capsys):
    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), prompt_interrupt():
        Finalized()
        time.sleep(PATIENCE)
    assert capsys.readouterr().err == ""


def test_one_that_a_library_wraps_is_unwrapped():
    with pytest.raises(KeyboardInterrupt), prompt_interrupt():
        try:
            signal.raise_signal(signal.SIGINT)
        except BaseException:
            raise RuntimeError("compilation failed") from None
