"""The start-of-chat hook."""

import json


def test_it_says_nothing_and_writes_nothing_until_a_run_waits(repo):
    assert repo.toprope("hook", "start").output == "" and not (repo.home / ".local").exists()
    run = repo.drive("work", "Greet \x1b[2J", expect=3)
    (repo.root / "deep").mkdir()
    said = repo.toprope("hook", "start", cwd=repo.root / "deep").stdout
    assert f"run {run['run']} is waiting" in said and "toprope status" in said and "\x1b" not in said
    assert repo.toprope("hook", "start", "--json").json["hookSpecificOutput"]["additionalContext"] == said.strip()
    assert repo.toprope("hook", "start", cwd=repo.home).output == ""
    assert repo.toprope("hook", "start", env={"TOPROPE_ROLE": "builder"}).output == ""
    repo.approve()
    assert repo.toprope("hook", "start").output == ""

    repo.write(repo.home / ".local/state/toprope/toprope.db", "damaged" * 1000)
    assert repo.toprope("hook", "start").stdout == ""


def test_it_announces_a_pack_and_runs_nothing_untrusted(repo):
    pack = {"name": "shop", "detect": f"touch {repo.folder}/detected", "sessionInstructions": "Prices are in cents."}
    repo.write(".toprope/pack.yaml", json.dumps(pack))
    said = repo.toprope("hook", "start").stdout
    assert "toprope trust" in said and "cents" not in said and not (repo.folder / "detected").exists()
    repo.toprope("trust")
    assert repo.toprope("hook", "start").stdout == "Toprope: the pack shop is active.\nPrices are in cents.\n"
