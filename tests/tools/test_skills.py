import os
import random
from pathlib import Path

import pytest

from memory_bandit import Agent
from memory_bandit.errors import InputError, Refusal
from memory_bandit.prompts import Wording
from memory_bandit.testing import ScriptedModel
from memory_bandit.testing import call as model_call
from memory_bandit.tools import skills
from memory_bandit.tools.skills import mount_skills
from tests.tools.bench import call

MANIFEST = """---
name: refunds
description: >
  返金の手順。
  Use it for money back.
compatibility: An order number
metadata: {version: 1.0}
---
Read references/policy.md.

---
Then decide.
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "skills" / "refunds"
    (folder / "references").mkdir(parents=True)
    (folder / "SKILL.md").write_text(MANIFEST, encoding="utf-8")
    (folder / "references" / "policy.md").write_text("30 days.")
    return folder


def reader(folder):
    return mount_skills(folder)[0].tools[0]


def test_a_skill_becomes_a_directory_that_lists_and_reads_its_files(folder):
    (directory,) = mount_skills(folder)
    assert directory.path == "/skills/refunds"
    assert directory.description == "返金の手順。 Use it for money back."
    assert directory.guidance(Wording("en")) == (
        "Read references/policy.md.\n\n---\nThen decide.\n\nNeeds: An order number\n\n"
        "Files, to read with /skills/refunds/read: references/policy.md"
    )
    for path in ("references/policy.md", "./references/policy.md#days", "references\\policy.md"):
        assert call(directory.tools[0], {"path": path}).text == "30 days."


def test_a_folder_of_skills_gives_each_and_passes_over_other_folders(folder, monkeypatch):
    (folder.parent / "drafts").mkdir()
    (folder.parent / "007").mkdir()
    (folder.parent / "007" / "skill.md").write_text("---\nname: 007\ndescription: no\n---")
    found = mount_skills(folder.parent)
    assert [(each.path, len(each.tools)) for each in found] == [
        ("/skills/007", 0),
        ("/skills/refunds", 1),
    ]
    monkeypatch.chdir(folder)
    assert mount_skills(Path())[0].path == "/skills/refunds"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_manifest_reads_the_same_however_it_was_saved(folder, encoding):
    (clean,) = mount_skills(folder)
    saved = "\n" + MANIFEST.replace("---\n", "--- \n", 2).replace("name: ", "Name:\u00a0")
    (folder / "SKILL.md").write_text(
        saved.replace("\u00a0", " ") if encoding == "cp932" else saved,
        encoding=encoding,
        newline="\r\n",
    )
    (again,) = mount_skills(folder)
    assert again.description == clean.description
    assert again.guidance(Wording("ja")) == clean.guidance(Wording("ja"))


def test_nothing_outside_or_hidden_can_be_read(folder, tmp_path):
    outside = tmp_path / "private.txt"
    outside.write_text("private")
    (folder / ".env").write_text("private")
    read = reader(folder)
    links = {"out.txt": outside, "up": tmp_path, "env.txt": ".env", "loop": "loop"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    others = ["../../private.txt", str(outside), "up/private.txt", ".env", "pipe", "", "a\0b"]
    for path in [*links, *others]:
        with pytest.raises(Refusal, match="no_file"):
            call(read, {"path": path})
    (folder / "in.md").symlink_to("references/policy.md")
    assert call(read, {"path": "in.md"}).text == "30 days."


def test_a_long_file_is_read_in_pages_and_a_binary_or_huge_one_not_at_all(folder):
    (folder / "long.txt").write_text("a" * 20_000 + "end")
    (folder / "logo.png").write_bytes(b"\x89PNG\0\0\0\0")
    (folder / "huge.txt").write_bytes(b"a" * (skills.MAX_FILE_BYTES + 1))
    read = reader(folder)
    assert call(read, {"path": "long.txt"}).text.endswith("with offset 20000.]")
    assert call(read, {"path": "long.txt", "offset": 20_000}).text == "end"
    with pytest.raises(Refusal, match="past_end"):
        call(read, {"path": "long.txt", "offset": 30_000})
    for path in ("logo.png", "huge.txt"):
        with pytest.raises(Refusal, match="unreadable"):
            call(read, {"path": path})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "1: a skill starts with `---`"),
        ("\n---\nname: refunds", "2: this `---` has no second one"),
        ("---\n---", "1: the front matter must give"),
        ("---\nname: refunds\ndescripton: d\n---", "3: no `description`; is it `descripton`"),
        ("---\nname: refunds\ndescription:\n---", "3: `description` is empty"),
        ("---\nname: refunds\ndescription: [d]\n---", "3: `description` must be text"),
        ("---\nname: refunds\ndescription: Use when: x\n---", "3: not YAML.*quotes"),
        ("---\nname: refunds\ndescription: \x1b\n---", "3: not YAML"),
        ("---\nname: refunds\nname: refunds\n---", "3: `name` is given twice"),
        (f"---\n{'- ' * 2000}\n---", "1: .*nested too deeply"),
        ("x" * 200_001, " too large"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_manifest_is_refused_by_file_and_line(folder, text, cause):
    (folder / "SKILL.md").write_text(text)
    with pytest.raises(InputError, match=rf"refunds.SKILL\.md:{cause}"):
        mount_skills(folder)


def test_a_folder_that_is_missing_empty_or_too_full_is_refused(folder, monkeypatch):
    with pytest.raises(InputError, match="nowhere: No such file"):
        mount_skills(folder / "nowhere")
    with pytest.raises(InputError, match=r"no SKILL\.md"):
        mount_skills(folder / "references")
    monkeypatch.setattr(skills, "MAX_FILES", 1)
    with pytest.raises(InputError, match="at most 1 files"):
        mount_skills(folder)


def test_a_damaged_manifest_is_mounted_or_refused_and_never_crashes(folder):
    chance = random.Random(5)
    for _ in range(200):
        characters = list(MANIFEST)
        for _ in range(3):
            characters[chance.randrange(len(characters))] = chance.choice("\n\t:-[{*&!?'\"#")
        (folder / "SKILL.md").write_text("".join(characters), encoding="utf-8")
        try:
            assert mount_skills(folder)[0].path.startswith("/skills/")
        except InputError as error:
            assert "SKILL.md:" in str(error)


def test_one_odd_skill_is_a_warning_and_the_model_is_told_of_all_that_are_mounted(tmp_path, caplog):
    heads = {
        "fine": "name: fine\ndescription: Knots.",
        "broken": "name: [",
        "odd": "name: Acme Odd",
    }
    heads["odd"] += f"\ndescription: {'Maps. ' * 300}"
    heads |= {f"s{n}": f"name: s{n}\ndescription: {'Words. ' * 100}" for n in range(60)}
    for name, head in heads.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "SKILL.md").write_text(f"---\n{head}\n---\nDo it well.")
    agent = Agent(skills=[tmp_path], workflows={"main": ["reply"]})
    model = ScriptedModel(model_call("fine"), "Done.")
    agent.run("Go.", model=model)
    assert all(word in caplog.text for word in ("left out", "is cut", "mounted as 'acme-odd'"))
    system = model.seen[0].messages[0].text
    assert (
        "/skills/fine: Knots." in system and "/skills/s59: Words." in system and len(system) < 9000
    )
    assert 'subtool_show("/skills/fine")' in model.seen[1].text
