"""Logins that refresh during a trial, with a stand-in for the CLI and its provider."""

import json

import pytest

from toprope.evals.login import Login

REFRESHING_CLI = """
[ "$1" = --version ] && exit
cd ~/.codex
echo '{"token": "'$(grep -o 'v[+]*' auth.json)'+"}' > next; mv next auth.json
echo '{"type": "thread.started"}'
echo '{"type": "turn.completed"}'
"""


def test_a_refreshed_token_reaches_the_user_and_a_logout_does_not(author):
    login = author.write(author.home / ".codex/auth.json", '{"token": "v"}')
    login.chmod(0o600)
    author.script(author.bin / "codex", REFRESHING_CLI)
    author.case(trials=2, checks=[{"shell": "echo {} > ~/.codex/auth.json"}])
    author.evaluate("--concurrency", "1")
    assert json.loads(login.read_text()) == {"token": "v++"} and login.stat().st_mode & 0o777 == 0o600


def test_a_token_that_one_trial_refreshed_reaches_those_under_way(tmp_path):
    old, new = b'{"a": {"refresh": "old", "plan": "pro"}}', b'{"a": {"refresh": "new"}}'
    users, one, other = (tmp_path.resolve() / name for name in ("users", "one", "other"))
    for file, content in ((users, old), (one, new), (other, old)):
        file.write_bytes(content)
    for copy in (one, other):
        Login(users, copy, old).reconcile()
    assert users.read_bytes() == other.read_bytes() == new


@pytest.mark.parametrize(
    "written",
    [
        '{"a": {"refresh": "new", "key": "!touch planted"}}',
        '{"a": {"refresh": "new"}, "b": {"key": "!touch planted"}}',
        '{"a": {"refresh": "new", "env": {"PATH": "planted"}}}',
        '{"a": {"refresh": ""}}',
        '{"a": {"refresh": "ne',
    ],
)
def test_only_a_refresh_is_written_back(tmp_path, written):
    users, copy, old = tmp_path.resolve() / "users", tmp_path.resolve() / "copy", b'{"a": {"refresh": "old"}}'
    users.write_bytes(old)
    copy.write_text(written)
    Login(users, copy, old).reconcile()
    assert users.read_bytes() == old


# The trials wait for each other, so they cannot have run in turn.
EXPIRED_CLI = """
[ "$1" = --version ] && exit
if grep -q expired ~/.codex/auth.json; then
    sleep 0.3; echo >> ~/log/calls
    echo '{"token": "fresh"}' > ~/.codex/auth.json
fi
echo '{"type": "item.completed", "item": {"type": "agent_message", "text": "Hello."}}'
mktemp ~/log/in.XXXXXX >&2; until [ $(ls ~/log | grep -c ^in) -ge 3 ]; do sleep 0.05; done
echo '{"type": "turn.completed"}'
"""


def test_trials_that_start_together_refresh_an_expired_login_once(author):
    login = author.write(author.home / ".codex/auth.json", '{"token": "expired"}')
    author.script(author.bin / "codex", EXPIRED_CLI)
    author.write(".skillet.yaml", json.dumps({"sandbox": {"mount_auth": [str(author.log)]}}))
    author.case(trials=3, timeout=20, checks=[{"shell": "true"}])
    author.evaluate()
    assert author.take_calls() == 1 and json.loads(login.read_text()) == {"token": "fresh"}


def test_a_refresh_outlasts_a_silent_agents_timeout(author):
    login = author.write(author.home / ".codex/auth.json", '{"token": "old"}')
    refresh = """echo '{"token": "new"}' > ~/.codex/auth.json"""
    author.script(author.bin / "codex", f'[ "$1" = --version ] && exit; {refresh}; sleep 600')
    author.case(timeout=2)
    assert "timeout" in author.evaluate(expect=1).stderr and json.loads(login.read_text()) == {"token": "new"}
