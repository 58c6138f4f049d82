"""`setup`."""

import pytest
from support.killing import each_kill
from support.scripted import shown

from toprope.base.yaml import Document
from toprope.project.config_text import is_set, with_setting
from toprope.project.survey import Setting

CONFIG = ".toprope/config.yaml"
SASSYS = """\
# Ours.
artifacts:      # where things live
    plans: 'my/plans'   # not the default

# The merge policy.
pr: {merge: true}
git:
    repo: origin
"""


@pytest.fixture
def project(repo):
    repo.write("Makefile", "test:\n\ttrue\n")
    repo.sh("mkdir -p docs/learnings docs/adr; git add -A; git commit -qm Make")
    repo.add_remote()
    repo.git("push", "-q", "origin", "main:staging")
    return repo


def configure(repo, **options):
    """Approves the config, and leaves whatever is offered after it."""
    run = repo.drive("setup", expect=3, **options)
    assert run["gate"]["kind"] == "setup"
    if repo.drive("approve", expect=None, **options)["state"] != "done":
        repo.toprope("cancel", **options)
    return run


def drift(repo, **options):
    done = repo.toprope("setup", "mode:check", "--json", expect=None, **options)
    assert done.returncode == bool(done.json["drift"])
    return "\n".join(done.json["drift"])


def test_what_is_detected_is_shown_written_and_trusted(project):
    assert "suggest staging -> main" in drift(project) and "docs/learnings does" in drift(project)
    assert project.git("status", "-s") == ""
    assert "check: make test" in shown(configure(project))
    text = project.read(CONFIG)
    config = Document(text, CONFIG).data
    assert config["git"] == {"repo": "origin", "base_map": {"*": "staging", "staging": "main"}}
    assert (config["checks"], config["pr"]) == (["make test"], {"merge": False}) and "merge: false  # " in text
    assert config["knowledge"]["read"] == ["docs/learnings", "CONCEPTS.md", "docs/adr"]
    assert project.toprope("trust", "--list", "--json").json["untrusted"] == [] and drift(project) == ""
    project.toprope("setup", expect=None)
    assert project.read(CONFIG) == text


def test_an_existing_config_keeps_every_line(project):
    file = project.write(".sassywares/config.yaml", b"\xef\xbb\xbf" + SASSYS.replace("\n", "\r\n").encode())
    configure(project, cwd=project.root / "docs")
    lines = iter(file.read_bytes().decode().split("\r\n"))
    assert all(line in lines for line in ("\ufeff" + SASSYS).splitlines())
    config = Document(file.read_text("utf-8-sig"), "config").data
    assert config["artifacts"] == {"plans": "my/plans", "solutions": "docs/learnings"} and config["pr"]["merge"]
    assert config["git"]["base_map"]["*"] == "staging" and not (project.root / ".toprope").exists()


@pytest.mark.parametrize(
    "text",
    [
        "# Only a comment",
        "Git:  # later\npr: {}\n",
        "git: null\n",
        "git: {}\n",
        '{"git": {"remote": "a"}}',
        "{}",
        "---\ngit:\n   base_map:\n      '*': a  # why\n\n# Next.\nchecks:\n- a\n",
        "git:\n  remote: |\n    a\npr: {}",
        "  pr: {}\n",
        "pr: {}\n...\n",
        "---\n",
    ],
)
def test_a_setting_fits_into_any_layout(text):
    setting = Setting("git", "repo", "up", "a remark")
    edited = with_setting(text, setting)
    assert is_set(edited, setting) and not is_set(text, setting)
    before, after = ({k.lower(): v for k, v in (Document(t, "").data or {}).items()} for t in (text, edited))
    assert after == before | {"git": (before.get("git") or {}) | {"repo": "up"}}
    assert edited.count("#") >= text.count("#")


def test_drift_is_reported_and_nothing_is_written(project):
    project.write(CONFIG, "checks: [no-such-linter]\ngit: {base_map: {'*': gone}}\nartifacts: {solutions: lost}\n")
    project.write("Cargo.toml", "")
    project.write(".codex/sherpa.yaml", "pack: [")
    said = drift(project)
    for part in ("names gone", "lacks `cargo test`", "needs no-such-linter", "solutions` is lost", "broken pack"):
        assert part in said
    project.git("remote", "rename", "origin", "hub")
    assert "calls for hub" in drift(project) and not list(project.home.rglob("toprope.db"))


def test_a_folder_without_git_is_a_workspace_or_none(repo):
    root = repo.folder / "all"
    repo.write(root / "README.md", "")
    assert "repo: none" in shown(repo.drive("setup", expect=3, cwd=root))
    repo.toprope("cancel", cwd=root)
    repo.sh(f"git branch dev; git clone -q . {root}/fe; git clone -q . {root}/services/api")
    configure(repo, cwd=root)
    config = Document(repo.read(root / CONFIG), CONFIG).data
    assert (config["git"], config["repos"]) == ({"repo": "workspace"}, {"fe": "dev", "services/api": "dev"})
    repo.sh(f"git clone -q . {root}/be")
    assert drift(repo, cwd=root) == drift(repo, cwd=root / "fe") == "`repos` lacks be."


def test_an_edit_at_the_gate_is_kept_and_a_kill_is_survived(project):
    project.drive("setup", expect=3)
    project.write(CONFIG, "effort: low\n")
    assert project.approve(expect=3)["gate"]["kind"] == "setup"
    for _ in each_kill(project, "approve", first=3, every=5):
        project.toprope("resume", expect=None)
        assert project.read(CONFIG).startswith("effort: low\n") and project.read(CONFIG).count("make test") == 1


def test_a_config_that_other_projects_share_is_left_alone(repo):
    repo.write(repo.folder / CONFIG, "effort: low\n")
    assert drift(repo) == "" and "takes the place of" in shown(configure(repo))
    assert repo.read(repo.folder / CONFIG) == "effort: low\n" and "merge: false" in repo.read(CONFIG)


def test_the_home_folder_gets_no_config(repo):
    repo.toprope("setup", "--trust", cwd=repo.home)
    repo.toprope("setup", "--scope", "user", "--trust", cwd=repo.folder)
    assert not list(repo.folder.rglob(".toprope"))


def test_a_folder_without_git_does_not_speak_for_a_repository_below_it(repo):
    repo.write(repo.folder / CONFIG, "git:\n  repo: none\n")
    assert repo.work("--quick")["checkout"] == str(repo.root)
    assert len(repo.approve()["result"]["commits"]) == 1


def test_a_second_setup_closes_the_first_ones_gate(project):
    first = project.drive("setup", expect=3)["run"]
    project.toprope("setup", "--trust")
    assert project.drive("status", first, expect=0)["state"] == "cancelled"
