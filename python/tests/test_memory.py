import os

import pytest

from sparkproof.runners.memory import Memory


@pytest.fixture
def code(tmp_path):
    file = tmp_path / "job.py"
    file.write_text("old")
    Memory(tmp_path).remember("test_it", "the JVM", [str(file)])
    assert Memory(tmp_path).recall("test_it") == "the JVM"
    assert Memory(tmp_path).recall("test_other") is None
    return file


@pytest.mark.parametrize(
    "spoil",
    [
        lambda code, note: code.write_text("changed"),
        lambda code, note: code.unlink(),
        lambda code, note: os.utime(note, (0, 0)),
        lambda code, note: note.write_text('{"version": '),
        lambda code, note: note.write_text("[]"),
    ],
)
def test_a_stale_or_broken_note_is_dropped(code, tmp_path, spoil):
    (note,) = tmp_path.glob(".sparkproof/*/*.json")
    spoil(code, note)
    assert Memory(tmp_path).recall("test_it") is None
    assert not note.exists()
