"""The readers, in this process: they are an interface too, and there are many small cases."""

import re
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.skills import manifest

from toprope.base import yaml
from toprope.skills.editing import mended
from toprope.skills.guidance import guide
from toprope.skills.layout import slug
from toprope.skills.rules import MENDS
from toprope.skills.validation import validate

FULL = Path(__file__).with_name("cases") / "ok-full"
SPEC = (FULL / "spec.md").read_text()
CASE = "behavior: dated-heading\nprompt: Go.\nchecks:\n  - shell: test -s notes.md\n"


@pytest.fixture
def read(tmp_path):
    def read(files):
        for name, text in files.items():
            (file := tmp_path / "x" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return validate(tmp_path / "x")

    return read


def found(skill):
    return [(problem.rule, problem.line) for problem in skill.problems if problem.rule != "skill-missing"]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text.replace("\n", "  \r\n"),
        lambda text: text.replace("\n- ", "\n* "),
        lambda text: text.replace("\n- ", "\n1. ").replace("**", "__"),
        lambda text: text.replace("notes are requested", "notes\n  are\nrequested").replace("to write", "to\n  write"),
        lambda text: text.replace("**WHEN**:", "**when:**").replace("THEN", "Then").replace("SHOULD NOT", "Should not"),
        lambda text: text.replace("Behavior", "behaviour").replace("## Intent", "##  INTENT ##"),
        lambda text: text.replace("# Tidy Notes", "Tidy Notes\n====").replace("## Triggers", "Triggers\n----"),
        lambda text: text.replace("## Behaviors", "<!--\n# Old\n### Behavior: Gone\n-->\n\n\n## Behaviors"),
    ],
)
def test_a_respelled_spec_reads_as_the_clean_one(read, respell):
    def without_lines(spec):
        return re.sub(r"line=\d+", "", repr(spec))

    skill = read({"spec.md": respell(SPEC)})
    assert found(skill) == []
    assert without_lines(skill.spec) == without_lines(validate(FULL).spec)


def test_fences_hide_headings_and_placeholders(read):
    fenced = "~~~\n# One\n```\n~~~\n````md\n```\n# Two <!-- x -->\n```\n````\nKeep `<!-- this -->`."
    skill = read({"spec.md": SPEC.replace("with a date.", f"with a date.\n{fenced}")})
    assert found(skill) == []
    assert skill.spec.behaviors[0].text.endswith(fenced)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("## Constraints", "# Again\n## Constraints", [("spec-title", 25)]),
        ("## Constraints\n", "", [("spec-misplaced", 26)]),
        ("### Behavior: Dated", "#### Behavior: Dated", [("spec-heading", 14)]),
        ("### Constraint: Keep", "### Constraint : Keep", [("spec-heading", 27)]),
        ("### Constraint: Keep", "###Constraint: Keep", [("spec-heading", 27)]),
        ("Keep old notes", "???", [("spec-id-empty", 27)]),
        ("Fresh notes", "<!-- name -->", [("spec-placeholder", 18)]),
        ("#### Scenario: Fresh", "#### Example: Fresh", [("spec-no-scenario", 14), ("spec-heading-unknown", 18)]),
        ("- **GIVEN** an agenda\n- **WHEN**:", "-", [("spec-no-when", 18), ("spec-bullet-untagged", 20)]),
        ("MUST NOT", "never will", [("spec-wording", 27)]),
        ("<!-- skillet", "```\n<!-- skillet", [("spec-fence-unclosed", 31)]),
        ("<!-- skillet", "#### Scenario: X\n- **WHEN** a\n- **THEN** b\n<!-- skillet", [("spec-misplaced", 31)]),
        ("## Triggers\n", "## Triggers\n## Notes", [("spec-no-triggers", 7), ("spec-section-unknown", 8)]),
    ],
)
def test_each_fault_of_a_spec_has_its_rule_and_line(read, old, new, expected):
    assert found(read({"spec.md": SPEC.replace(old, new)})) == expected


def test_ids_stay_skillets_unless_they_would_be_empty():
    names = ["Café résumé", "Don't `push`!", "日付の見出し", "Новая Заметка", "हिन्दी नाम"]
    assert list(map(slug, names)) == ["caf-r-sum", "dont-push", "日付の見出し", "новая-заметка", "हिन्दी-नाम"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff" + manifest("x").replace("\n", "\r\n"), []),
        (manifest("x", extra="allowed-tools: [Read]\nargument-hint: '[a]'\nmodel: m\nuser-invocable: false\n"), []),
        (manifest("x", extra="license: a --- b\nmetadata:\n  a: {b: 1}\n"), []),
        (manifest("x # the folder's"), []),
        (manifest("ノート"), [("name-folder", 2)]),
        (manifest("X y"), [("name-format", 2)]),
        (manifest("123"), [("value-misread", 2), ("name-folder", 2)]),
        (manifest("x").replace("a job", "issue #12"), [("value-misread", 3)]),
        (manifest("x", extra="name: y\n"), [("frontmatter-yaml", 4)]),
        (manifest("x", extra="user-invocable: no\nlicence: MIT\n"), [("key-type", 4), ("key-unknown", 5)]),
        ("\n\n" + manifest("x", extra="compatibility: ''\n"), [("frontmatter-position", 1), ("key-type", 6)]),
        (
            "--- \n---\n",
            [(r, 1) for r in ("frontmatter-delimiter", "name-missing", "description-missing", "body-empty")],
        ),
        ("---\nname: x\n", [("frontmatter-missing", 1)]),
        (manifest("x", "Go.\n" * 501), [("body-length", 1)]),
        (manifest("x", "word " * 4100), [("body-length", 1)]),
        (manifest("x", "⚠️ 👩‍💻 ❤️‍🔥 می‌خواهم 1️⃣\n"), []),
        (
            manifest("x", "a\u200db\nb\u202ec\n\n\U000e0041\n😀\ufe0f\ufe0f"),
            [("hidden-unicode", n) for n in (6, 7, 9, 10)],
        ),
        (manifest("x").encode() + b"caf\xe9\n", [("unreadable", 7)]),
        (manifest("x").encode("utf-16"), [("unreadable", 1)]),
    ],
)
def test_each_fault_of_a_manifest_has_its_rule_and_line(read, text, expected):
    assert found(read({"SKILL.md": text})) == expected


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("[a](SKILL.md) and [b](gone.md\n'A title')\n\nMore.", 6),
        ("[a](SKILL.md)\n\n[b]\n\n[b]:gone.md", 10),
        ("[b]: gone.md\n\n[a](SKILL.md)\n\nSee [b].", 6),
        ("[b](gone.md) `[c](code.md)\nstill code`\n\nMore.", 6),
    ],
)
def test_a_link_is_read_with_all_that_bears_on_it(read, body, line):
    assert [(p.line, p.rule) for p in read({"SKILL.md": manifest("x", body)}).problems] == [(line, "link-dead")]


def test_links_are_followed_as_an_agent_would(read):
    body = (
        "[a](references/a%20b.md#top) [w](https://x.test/a) [t](#top) <me@x.test> [v]({url}) `[c](code.md)`\n"
        "[s](${CLAUDE_SKILL_DIR}/gone.sh)\n![i](../out.png)\n[r]\n\n[r]: gone.md\n```\n[f](fenced.md)\n```\n"
    )
    linked = "[back](../SKILL.md) [self](<a b.md>) [from root](references/a%20b.md)\n[x](é.md)\u200b"
    skill = read({"SKILL.md": manifest("x", body), "references/a b.md": linked, "template.md": "[x](nothing.md)"})
    assert [(p.file.name, p.line, p.rule) for p in skill.problems] == [
        ("SKILL.md", 7, "link-dead"),
        ("SKILL.md", 8, "link-dead"),
        ("SKILL.md", 11, "link-dead"),
        ("a b.md", 2, "hidden-unicode"),
        ("a b.md", 2, "link-dead"),
    ]


def test_cases_are_yaml_1_2_with_defaults(read):
    one = "behavior: ' dated-heading '\nprompt: no\nsetup: 12:30\ntimeout: 1e2\nfixture:\ncommit: 0123456\n"
    files = {"a.yml": one + "checks:\n- judge: ' Brief. '\n", "b.yaml": CASE, "b.yml": CASE}
    files |= {"c.yaml": CASE + "fixture: ..\n", "d.yaml": CASE + "trials: true\ncommit: main\n"}
    skill = read({"spec.md": SPEC} | {f"evals/cases/{name}": text for name, text in files.items()})
    assert skill.cases[0] == ("a", "dated-heading", "no", [("judge", "Brief.")], None, "12:30", 1, 100, "0123456")
    assert skill.cases[1].timeout == 300
    assert found(skill) == [("case-id-duplicate", 1), ("case-fixture", 5), ("case-field", 5), ("case-field", 6)]


def test_a_nul_which_no_command_line_can_hold_is_refused(read):
    case = CASE + '  - shell: "tr -d \\0"\nsetup: "printf \\0"\n'
    assert found(read({"spec.md": SPEC, "evals/cases/a.yaml": case})) == [("case-field", 5), ("case-field", 6)]


@pytest.mark.parametrize(
    ("line", "fixed"),
    [
        ("description: Use when: asked  ", 'description: "Use when: asked"  '),
        ('description: It\'s "C:\\x": yes', "description: 'It''s \"C:\\x\": yes'"),
        ("description: Use when: one\r\n  or two", 'description: "Use when: one\r\n  or two"'),
        ("description: Fix issue #12", 'description: "Fix issue #12"'),
        ("description: `git` help\r\nargument-hint: [a] [b]", 'description: "`git` help"\r\nargument-hint: "[a] [b]"'),
        ("description: >\r\n  Use when: asked", None),
        ("description: Fine\r\n  license: indented by mistake", None),
        ("description: Use when: asked\r\nname: twice", None),
    ],
)
def test_a_mend_quotes_one_value_or_leaves_the_file(line, fixed):
    around = "\ufeff---\r\nname: x   # kept\r\n{}\r\ntools: [a]\r\n---\r\nBody: a: b\n".format
    assert mended(around(line)) == around(fixed or line)


@settings(max_examples=400, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a: ", "b-c:  ", "é: ", "1: ", ""]), st.text("a1é :#'\"\\-.[,&\t\x85")), max_size=3
    )
)
def test_the_short_way_through_flat_yaml_gives_what_the_parser_gives(lines):
    def outcome():
        try:
            document = yaml.Document("\n".join(key + value for key, value in lines), "")
        except yaml.YamlError as error:
            return error.message
        keys = [(key,) for key in document.data] if isinstance(document.data, dict) else []
        return document.data, [(document.line(k), document.written(k), document.is_cut_short(k)) for k in keys]

    with patch.object(yaml, "_flat_fields", return_value={}):
        parsed = outcome()
    assert outcome() == parsed


def test_the_templates_are_valid_once_filled_in(read):
    def filled(artifact):
        text = re.sub(r"(?m)^<!-- Optional.*", "", guide(artifact).template)
        words = iter(["x", "y", "z", "w", "v"] * 9)
        return re.sub(r"<[^>]*>", lambda slot: "x" if "name" in slot[0] or "id" in slot[0] else next(words), text)

    skill = read({"spec.md": filled("spec"), "SKILL.md": filled("skill"), "evals/cases/a.yaml": filled("evals")})
    assert (found(skill), len(skill.cases)) == ([("spec-hash-missing", 1)], 1)


def test_the_manual_lists_every_rule():
    manual = (Path(__file__).parents[2] / "docs/skills.md").read_text()
    assert [rule for rule in MENDS if f"`{rule}`" not in manual] == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("test -s", "! test -s", "`!` is a tag"),
        ("Go.", "Fix issue #12", "prompt ends at ` #`"),
        ("shell: test -s notes.md", "judge: It names #12", "judge ends at ` #`"),
    ],
)
def test_a_case_of_which_yaml_would_drop_a_part_is_refused(read, old, new, said):
    files = {"SKILL.md": manifest("x"), "evals/cases/a.yaml": CASE.replace(old, new)}
    assert [said in error.message for error in read(files).problems.errors] == [True]


def test_frontmatter_that_runs_into_the_body_is_named_and_not_mended(read):
    text = "---\nname: x\ndescription: A job.\n\n# Title\nUse: this: now\n\n---\nMore.\n"
    assert "closing `---`" in read({"SKILL.md": text}).problems.errors[0].hint and mended(text) == text
