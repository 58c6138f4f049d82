"""A full disk, a read-only home, and a database that is damaged or too new."""

import sqlite3
from contextlib import closing

import pytest

from toprope.base.confinement import has_bubblewrap

mounts = pytest.mark.skipif(not has_bubblewrap(), reason="bubblewrap cannot mount anything here")
BWRAP = ("bwrap", "--dev-bind", "/", "/")


def database_of(repo):
    """Whole in its one file."""
    file = repo.home / ".local/state/toprope/toprope.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("pragma wal_checkpoint(truncate)")
    return file


def on_small_disk(repo, free_kilobytes):
    """What `work` says while the state's disk is nearly full. Then room is made, and the run is taken to its commit."""
    (disk := repo.folder / "disk").mkdir()
    script = f"""
        head -c {free_kilobytes}K /dev/zero > {disk}/room; cat /dev/zero > {disk}/filler 2>/dev/null; rm {disk}/room
        toprope work Greet 2>&1; rm {disk}/filler
        {{ toprope resume || [ $? = 3 ] || toprope work Greet; toprope approve; }} >&2
    """
    small = ("--size", 16 << 20, "--tmpfs", disk)
    return repo.run(*BWRAP, *small, "sh", "-c", script, env={"TOPROPE_HOME": str(disk / "state")}).stdout


@mounts
@pytest.mark.parametrize("free_kilobytes", [0, 40, 200, 360, 540])
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(repo, free_kilobytes):
    repo.write("notes.txt", "mine\n")
    assert "Free some space" in on_small_disk(repo, free_kilobytes)
    assert repo.committed_files() == ["hello.txt"] and repo.git("status", "--short") == " M notes.txt"


@mounts
def test_a_snapshot_that_cannot_be_written_is_not_taken_for_a_clean_tree(repo):
    repo.toprope("trust")
    repo.write("notes.txt", "mine\n")
    stores = repo.home / ".local/state/toprope/stores"
    done = repo.run(*BWRAP, "--ro-bind", stores, stores, "toprope", "work", "Greet", expect=4)
    assert "Cannot take a snapshot" in done.stdout and repo.calls("builder") == 0
    repo.drive("resume", expect=3)
    repo.approve()
    assert repo.committed_files() == ["hello.txt"] and repo.git("status", "--short") == " M notes.txt"


@mounts
def test_a_read_only_home_names_the_way_out(repo):
    def read_only(*arguments, **options):
        return repo.run(*BWRAP, "--ro-bind", repo.home, repo.home, "toprope", *arguments, **options).output

    assert "set TOPROPE_HOME" in read_only("work", "Greet", expect=1)
    assert repo.git("branch", "--show-current") == "main"
    repo.work()
    assert "set TOPROPE_HOME" in read_only("approve", expect=1)
    assert "set TOPROPE_HOME" in read_only("doctor", expect=1)
    assert repo.approve()["state"] == "done"
    read_only("work", "More", expect=3, env={"TOPROPE_HOME": str(repo.folder / "elsewhere")})


@pytest.mark.parametrize("sound_bytes", [0, 8192])
def test_a_damaged_database_is_named_and_left_as_it_is(repo, sound_bytes):
    repo.work()
    file = database_of(repo)
    sound = file.read_bytes()
    file.write_bytes(damaged := sound[:sound_bytes].ljust(len(sound), b"\x07"))
    for command in (["status"], ["approve"], ["work", "More"], ["doctor"]):
        assert f"{file} is damaged" in repo.toprope(*command, expect=1).output
    assert file.read_bytes() == damaged and repo.read("hello.txt") == "hello\n"
    file.write_bytes(sound)
    assert repo.approve()["state"] == "done"


def test_a_database_from_a_newer_version_is_refused_untouched(repo):
    repo.work()
    with closing(sqlite3.connect(database_of(repo))) as connection:
        connection.execute("pragma user_version = 999")
    before = database_of(repo).read_bytes()
    for command in (["status"], ["approve"], ["task", "list"]):
        assert "Upgrade Toprope" in repo.toprope(*command, expect=1).stderr
    assert database_of(repo).read_bytes() == before and repo.commit_count() == 1


def test_a_current_folder_that_is_gone_is_named(user):
    assert "no longer exists" in user.run("sh", "-c", "mkdir a; cd a; rmdir ../a; toprope status", expect=1).stderr
