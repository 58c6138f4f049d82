"""With real bubblewrap. Docker and Seatbelt are checked only for what they are told."""

import json
from pathlib import Path

from support.evaluating import first_trial

from toprope.base.confinement import View, seatbelt_profile


def test_setup_agent_and_checks_see_no_answers_and_write_only_to_the_workspace(author):
    root, home = author.cwd, author.home
    for file in (".env", "evals/notes.txt", home / ".ssh/key", home / ".agents/skills/greeter/SKILL.md"):
        author.write(file, "SECRET")
    author.write(author.log / "skills/greeter/SKILL.md", "SECRET")
    author.write("references/more.md", "shown")
    author.write("evals/fixtures/app/original.txt", "original")
    author.write("evals/fixtures/app/.claude/skills/greeter/SKILL.md", "SECRET")
    author.write("evals/fixtures/common/shared.txt", "original")
    author.sh(f"ln -s {root}/evals/fixtures/app/original.txt evals/fixtures/app/absolute; ln -s spec.md alias.md")
    author.sh("ln -s ../common/shared.txt evals/fixtures/app/relative; cd ..; git init -q; git add -A")
    snoop = (
        f"echo changed | tee absolute relative {root}/planted {home}/planted /usr/planted > /dev/null 2>&1 || true\n"
        f"! grep -RsE 'SECRE[T]|SHAL[L]|file_exist[s]' . ~/ {root.parent} {home} && ! ls {root.parent}/.git"
    )
    author.agent(f"{snoop}\nfind .skillet -type f | sort; ls -A ~")
    author.case(fixture="app", setup=snoop, checks=[{"shell": snoop}, {"shell": "grep -q changed original.txt"}])
    shown = first_trial(author.results("--baseline"))["transcript"].partition("\n---")[0].split()
    assert shown == [".skillet/skill/SKILL.md", ".skillet/skill/references/more.md", "log"]
    assert author.sh("cat evals/fixtures/*/*.txt") == "originaloriginal"
    assert not any((folder / "planted").exists() for folder in (root, home, Path("/usr")))
    assert list((author.folder / "tmp").iterdir()) == []
    author.sh(f"ln -s {home}/.ssh/key evals/fixtures/app/key")
    assert "a trial may not see" in author.evaluate(expect=1).stderr


def test_toolchains_in_the_home_and_git_work_as_usual(author):
    home = author.home
    author.write(home / ".nvm/versions/node/v22/lib/node_modules/tool/data", "from-nvm")
    author.script(home / ".nvm/versions/node/v22/bin/one", 'cat "$(dirname "$0")/../lib/node_modules/tool/data"')
    author.script(home / ".pyenv/versions/3/bin/two", "echo from-pyenv")
    author.script(home / ".pyenv/shims/two", 'exec "$HOME/.pyenv/versions/3/bin/two"')
    author.write(home / ".local/share/uv/tools/three/lib/data", "from-uv")
    author.script(home / ".local/share/uv/tools/three/bin/three", f"cat {home}/.local/share/uv/tools/three/lib/data")
    author.write(home / ".local/share/private", "")
    author.sh("mkdir ~/.local/bin; ln -s ../share/uv/tools/three/bin/three ~/.local/bin")
    author.env["PATH"] += f":{home}/.nvm/versions/node/v22/bin:{home}/.pyenv/shims:{home}/.local/bin:{home}"
    author.agent("(one && two && three) > tools.txt; git add -A; git commit -qm 'feat: tools'; git push -q origin HEAD")
    checks = ["grep -z nvm.*pyenv.*uv tools.txt", 'test "$(git ls-files)" = tools.txt', "git -C ../remote log -1"]
    checks += [f"! test -e {home}/.local/share/private", f"! touch {home}/.pyenv/planted"]
    setup = "git init -q; git init -q --bare ../remote; git remote add origin ../remote"
    author.case(setup=setup, checks=[{"shell": check} for check in checks])
    author.evaluate()


def test_a_case_can_start_from_a_commit_without_its_history_or_the_skill(author):
    author.write("../app.txt", "old")
    author.sh("cd ..; git init -q; git add -A; git commit -qm First; echo new > app.txt; git commit -qam Second")
    author.agent("ls; cat app.txt; touch hello.txt")
    author.case(commit=author.git("rev-parse", "HEAD~"))
    assert first_trial(author.results())["transcript"] == "app.txt\nold"


def test_without_confinement_or_trust_nothing_runs_unasked(author):
    author.agent()
    author.case()
    assert "--trust" in author.toprope("skill", "eval", expect=1).stderr
    author.script(author.bin / "bwrap", "exit 1")
    for flags in ([], ["--dry"]):
        refusal = author.evaluate(*flags, expect=1).stderr
        assert "user namespaces" in refusal and "--sandbox none" in refusal
    assert author.take_calls() == 0
    author.evaluate("--sandbox", "none")


DOCKER = """\
import json, os, sys
words = sys.argv[1:]
print(json.dumps(words), file=open(LOG, "a"), flush=True)
if words[0] == "image":
    sys.exit(words[-1] != "mine")
if words[0] == "run":
    start = words.index("mine")
    os.environ.update(word.split("=", 1) for word in words[:start] if "=" in word)
    os.execvp(words[start + 1], words[start + 1 :])
"""


def test_docker_is_given_skillets_settings(author):
    log = author.folder / "docker.log"
    author.write(author.bin / "docker", f"#!/usr/bin/env python3\nLOG = {str(log)!r}\n{DOCKER}").chmod(0o755)
    author.case(setup="true", checks=[{"shell": "test -e hello.txt"}])
    author.agent()
    advice = author.evaluate("--sandbox", "docker", expect=1).stderr
    assert "docker build -t skillet-eval" in advice and Path(advice.split()[-1]).read_text().count("FROM") == 1
    author.agent(sandbox={"enabled": True, "image": "mine", "network": False, "env": ["MY_KEY"]})
    author.evaluate(env={"MY_KEY": "hush", "OTHER": "1"})
    calls = [" ".join(json.loads(line)) for line in log.read_text().splitlines()]
    runs = [call for call in calls if call.startswith("run")]
    assert len(runs) == 4 == sum(call.startswith("rm --force") for call in calls)  # Probe, setup, agent, check.
    for run in runs:
        assert all(part in run for part in ("--network none", "-e MY_KEY ", f"-v {author.log}:"))
        assert not any(part in run for part in ("hush", "OTHER", str(author.cwd), str(author.home)))


def test_a_seatbelt_profile_puts_deeper_paths_last():
    view = View([Path("/Users/a/.nvm")], [Path('/Users/a/tmp/a"b')], [Path("/Users/a")])
    assert seatbelt_profile(view).splitlines()[1:] == [
        '(deny file-read-data file-write* (subpath "/Users/a"))',
        '(allow file-read-data (subpath "/Users/a/.nvm")) (deny file-write* (subpath "/Users/a/.nvm"))',
        '(allow file-read-data file-write* (subpath "/Users/a/tmp/a\\"b"))',
    ]
