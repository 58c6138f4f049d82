"""The HTML report in real Chromium, and the progress bar in a real terminal."""

import json
import os
import re
import shutil
from html import unescape

import pytest
from support.evaluating import GREETS_WITH_SKILL
from support.terminal import Terminal

HOSTILE = (
    "</pre></details><script>document.title='x'</script><img src=x onerror=alert(1)><style>*{display:none}</style>"
)

# The report runs no script, so a page around it looks at it: as on a phone in the dark, and as on a desk in the light.
OBSERVER = """\
<iframe src="report.html#skill-1-1" style="width: 360px; color-scheme: dark"></iframe>
<iframe src="report.html" style="width: 1100px; color-scheme: light"></iframe>
<script>
onload = () => document.body.append("SEEN" + JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, plot = page.querySelector(".overall svg").getBoundingClientRect();
  const dot = page.querySelector(".overall circle").getBoundingClientRect();
  return {
    injected: page.querySelectorAll("script, img, link, body style").length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    paper: getComputedStyle(page.body).backgroundColor,
    lift: 2 * (dot.x + dot.width / 2 - plot.x) / plot.width - 1,
    marks: [...page.querySelectorAll("#grid a")].filter(link => page.querySelector(link.hash)).length,
    opened: page.querySelector("details[open]")?.innerText ?? "",
  };
})) + "SEEN");
</script>
"""


def look(author):
    if not shutil.which("chromium", path=author.env["PATH"]):
        pytest.skip("chromium is not installed")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--allow-file-access-from-files"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    observer = author.write("observer.html", OBSERVER).as_uri()
    dom = author.run("chromium", *flags, "--dump-dom", observer, env={"TMPDIR": "/tmp"}).stdout
    return json.loads(unescape(re.search(r"SEEN(\[.*\])SEEN", dom)[1]))


def test_the_page_shows_hostile_text_as_text_and_fits_a_phone(author):
    key = "sk-ant-" + "k" * 40
    author.agent(
        f'echo "$2" | tee said.txt; printf "\\033]0;x\\007{"w" * 500} {key}"; [ "$2" = Idle ] || {GREETS_WITH_SKILL}'
    )
    author.case("a<b>", prompt=HOSTILE, checks=[{"shell": f"cat hello.txt # {HOSTILE}"}])
    author.case("idle", prompt="Idle")
    author.evaluate("--baseline", "--trials", "2", "--html", "report.html", expect=1)
    phone, desk = look(author)
    for seen in (phone, desk):
        assert (seen["injected"], seen["overflows"], seen["marks"]) == (0, False, 8)
        assert seen["lift"] == pytest.approx(0.5, abs=0.01)
    assert desk["paper"] == "rgb(255, 255, 255)" != phone["paper"]
    assert phone["opened"].count(HOSTILE) == 3 and desk["opened"] == ""  # In the check, the diff and the transcript.
    assert key not in author.read("report.html")


def test_a_terminal_gets_a_progress_bar(author):
    author.agent('while [ "$2" = Wait ] && [ ! -e ~/log/go ]; do sleep 0.1; done; touch hello.txt')
    author.case("a")
    author.case("b", prompt="Wait")
    terminal = Terminal(author)
    try:
        terminal.type("toprope skill eval")
        terminal.wait_for("Allow it?")
        terminal.type("y")
        terminal.wait_for("1/2 trials")
        (author.log / "go").touch()
        terminal.wait_for("greets: 100% (2/2)")
    finally:
        terminal.close()
