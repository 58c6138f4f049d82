import tracemalloc
from pathlib import Path

import pytest
from support.sessions import FIVE_COMMANDS, Session

from toprope.base.secrets import without_secrets
from toprope.harness.events import Asked, Said, ToolCall, ToolResult
from toprope.harness.transcripts.finding import open_transcript, transcripts_in
from toprope.harness.transcripts.turns import turns

RECORDINGS = Path(__file__).with_name("recordings")
HARNESSES = ["claude", "codex", "pi"]


def read(path):
    return list(turns(open_transcript(path).events_backwards()))


def outline(session):
    return [(turn.request, turn.tool_calls, turn.answer) for turn in read(session.path)]


@pytest.mark.parametrize(
    ("harness", "kinds", "file"),
    [
        ("claude", [Asked, ToolCall, ToolResult, Said], "/workspace/hello.txt"),
        ("codex", [Asked, ToolCall, ToolResult, ToolCall, Said], "/workspace/b.txt"),
        ("pi", [Asked, ToolCall, ToolResult, Said], "hello.txt"),
    ],
)
def test_a_recording_reads_the_same_however_it_is_damaged(tmp_path, harness, kinds, file):
    transcript = open_transcript(RECORDINGS / f"{harness}.jsonl")
    events = list(transcript.events_backwards())
    (turn,) = turns(events)
    assert (transcript.reader.harness, transcript.header.directory) == (harness, "/workspace")
    assert [type(event) for event in reversed(events)] == kinds
    assert (turn.request, turn.answer, turn.files) == ("do it", "All done.", {file})

    strangers = b'\r\n\r\n{"type": "from-the-future", "payload": 3, "message": []}\r\n[1]\r\n\xff\xfe\r\n'
    damaged = tmp_path / "damaged.jsonl"
    damaged.write_bytes(b"\xef\xbb\xbf" + transcript.path.read_bytes().replace(b"\n", strangers) + b'{"type": "us')
    assert list(open_transcript(damaged).events_backwards()) == events


def test_recordings_say_who_attended():
    kinds = {path.stem: open_transcript(path).header.kind for path in RECORDINGS.iterdir()}
    assert {name for name in kinds if kinds[name] == "attended"} == {"claude_interactive", "codex_interactive", "pi"}
    assert (kinds["claude"], kinds["codex"], kinds["claude_subagent"]) == ("headless", "headless", "subagent")
    for name in ("claude_interactive", "codex_interactive"):
        assert [(turn.request, turn.answer) for turn in read(RECORDINGS / f"{name}.jsonl")] == [("hi", "hello")]


@pytest.mark.parametrize("harness", HARNESSES)
def test_an_abandoned_branch_is_left_out_and_compaction_hides_nothing(user, harness):
    session = Session(user, harness).turn("first")
    fork = session.leaf
    session.turn("abandoned").turn("also abandoned")
    session.leaf = fork
    if harness == "codex":
        session.row(type="event_msg", payload={"type": "thread_rolled_back", "num_turns": 2})
    elif harness == "pi":
        session.row(type="branch_summary", summary="Tried something")
    session.turn("second", FIVE_COMMANDS[:2], answer=None)
    if harness == "claude":
        session.row(type="system", subtype="compact_boundary", parentUuid=None)
        session.row(type="user", isCompactSummary=True, message={"content": "This session is being continued"})
    else:
        session.row(type="compaction" if harness == "pi" else "compacted", summary="So far")
    session.turn(None, FIVE_COMMANDS[:1], "Done.").turn("third", FIVE_COMMANDS[:1], answer=None)
    assert outline(session) == [("third", 1, None), ("second", 3, "Done."), ("first", 5, "Released.")]


def test_claudes_sibling_calls_own_remarks_and_missing_parents(user):
    session = Session(user, "claude").turn("first", [], answer=None)
    for parent in [session.leaf] * 2:
        session.leaf = parent
        session.turn(None, FIVE_COMMANDS[:1], answer=None)
    session.turn("<task-notification>ended</task-notification>", [], "Done.")
    session.leaf = "a row that is not in the file"
    assert outline(session.turn("second")) == [("second", 5, "Released."), ("first", 2, "Done.")]


def test_a_long_turn_keeps_both_ends_in_bounded_memory(user):
    calls = [("bash", {"command": f"step {number}"}, "x" * 50_000) for number in range(400)]
    session = Session(user, "pi").turn("long", [*calls, ("bash", {"command": "flood"}, "y" * (9 << 20))])
    tracemalloc.start()
    (turn,) = read(session.path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    texts = [text for kind, text in turn.steps() if kind != "output"]
    assert (turn.tool_calls, texts[0], texts[-1]) == (401, "bash command: step 0", "bash command: flood")
    assert "641 steps are left out here" in texts
    assert peak < 20 << 20


def test_only_the_projects_sessions_are_found(user):
    root = user.folder / "my project"
    wanted = [Session(user, harness, folder).turn() for harness in HARNESSES for folder in (root, root / "web")]
    for harness in HARNESSES:
        Session(user, harness, f"{root}-two").turn()
    assert {found.path for found in transcripts_in(root)} == {session.path for session in wanted}


@pytest.mark.parametrize(
    "text",
    [
        "export DB_PASSWORD={}",
        '{{\\"api_key\\": \\"{}\\"}}',
        "token: {}",
        "the password is {}.",
        "psql postgres://app:{}@db/main",
        "curl -H 'Authorization: Bearer {}'",
        "curl -s -u me:{} host",
        "deploy --token {}",
        "mysqldump -h db -u root -p'a {}' shop",
        'sshpass -v -p\\"{}\\" ssh host',
        "-----BEGIN RSA PRIVATE KEY-----\nabc\n{}\n-----END RSA PRIVATE KEY-----",
        "sk-ant-api03-aaaaaaaaaaaaaaaaaaaa{}",
    ],
)
def test_secrets_are_recognised(text):
    assert "hunter2" not in without_secrets(text.format("hunter2Secret"))


@pytest.mark.parametrize(
    "text",
    [
        "Run with API_TOKEN=$API_TOKEN, or --token <token>.",
        "- `token`: the deploy token, from the vault. The password is required.",
        "max_tokens=4096; token = next(tokens); git clone https://example.com:8080/a@b",
        'mysql -uroot -p shop; mysql -p"$PASSWORD"; sshpass -p <password> ssh; sshpass -e ssh -p 2222 host',
        "docker run --name mysql -p3306:3306 db; find /var/lib/mysql -print; mysql -P3306 && mkdir -pv x",
        "Use Bearer authentication for the task-management-service-with-a-long-name.",
    ],
)
def test_talk_of_secrets_is_left_alone(text):
    assert without_secrets(text) == text
