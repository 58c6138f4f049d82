"""Edits to an agent's settings."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toprope.base.database import database
from toprope.base.errors import TopropeError
from toprope.harness.json_entries import Entry, add_entry, remove_entry
from toprope.harness.settings import Addition, apply_edits, plan_edits

ENTRIES = [Entry(["permissions", "ask"], "A"), Entry(["permissions", "ask"], {"B": [1]}), Entry(["x", "y"], 1, False)]
COMMENTED = '\ufeff{ // mine\r\n\t"env": {"KEY": "s3cret, //"}, /* ] */\r\n\t"permissions": {"ask": ["A"]} // end\r\n}'


@pytest.fixture(autouse=True)
def own_database():
    database.cache_clear()


def edit(file, entries):
    edits = plan_edits("test", [Addition(str(file), entries=entries)] if entries else [])
    apply_edits("test", edits)
    return "\n".join(line for made in edits for line in made.diff)


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a,"/*]}\\\né', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60, deadline=None, database=None)
@given(VALUES, st.none() | st.lists(VALUES, max_size=2), st.sampled_from([None, 2, "\t"]))
def test_adding_then_removing_gives_back_every_byte(other, ask, indent):
    users = {"other": other} | ({} if ask is None else {"permissions": {"ask": ask}})
    text = original = json.dumps(users, indent=indent, ensure_ascii=False)
    made = []
    for entry in ENTRIES:
        text, added = add_entry("file", text, entry)
        made.append(added)
    assert json.loads(text) == {"other": other, "permissions": {"ask": [*(ask or []), "A", {"B": [1]}]}, "x": {"y": 1}}
    for added in reversed(made):
        text = remove_entry("file", text, added)
    assert text == original


@pytest.mark.parametrize("text", [COMMENTED, '{"env":{"KEY":"s3cret"}}'])
def test_a_linked_file_keeps_its_text_and_mode_and_its_keys_go_nowhere(tmp_path, text):
    real, file = tmp_path / "dotfile", tmp_path / "settings.json"
    real.write_bytes(text.encode())
    real.chmod(0o600)
    file.symlink_to(real)
    shown = edit(file, ENTRIES)
    assert '"y": 1' in shown and "s3cret" not in shown and edit(file, ENTRIES) == ""
    assert b"s3cret" not in database().rows("select edit from settings_edits")[0][0]
    edit(file, [])
    assert file.is_symlink() and real.read_bytes() == text.encode() and real.stat().st_mode & 0o777 == 0o600


def test_what_the_user_added_since_stays(tmp_path):
    file = tmp_path / "new/settings.json"
    edit(file, ENTRIES)
    edit(file, [])
    assert not file.parent.exists()
    edit(file, ENTRIES)
    file.write_text(json.dumps({"permissions": {"ask": ["A", "mine", {"B": [1]}]}, "x": {"y": 2}}))
    edit(file, [])
    assert json.loads(file.read_text()) == {"permissions": {"ask": ["mine"]}, "x": {"y": 2}}


@pytest.mark.parametrize("text", ['{"a": ', "[]", '{"permissions": 3}', pytest.param("[" * 100_000, id="deep")])
def test_a_file_that_cannot_be_edited_is_left_alone(tmp_path, text):
    file = tmp_path / "settings.json"
    file.write_text(text)
    with pytest.raises(TopropeError, match="left alone"):
        edit(file, ENTRIES)
    assert file.read_text() == text
