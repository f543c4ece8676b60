"""The manual's examples run, on the demo's story. A line of output that is shown must be printed."""

import asyncio
import re
import shlex
import subprocess
import sys

import pytest

from hooktrail.demo.play import tell
from hooktrail.service.filter import KEYS
from scenes import SCENES, STORY_MS
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [(page, text) for page in PAGES for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]
    return pytest.mark.parametrize("text", [text for _, text in found], ids=[page.name for page, _ in found])


@blocks("console")
def test_a_command_prints_what_is_shown(home, text):
    asyncio.run(tell(str(home.path), STORY_MS))
    for example in text.split("$ hooktrail ")[1:]:
        command, *shown = example.splitlines()
        done = home.run(*shlex.split(command), status=1 if command.startswith("doctor") else 0)
        printed = [" ".join(line.split()) for line in done.stdout.replace(str(home.path), "~").splitlines()]
        assert [line for line in shown if line != "…"], f"`{command}` shows no output"
        assert [line for line in shown if line != "…" and " ".join(line.split()) not in printed] == []


@blocks("python")
def test_a_program_runs(text):
    subprocess.run([sys.executable, "-c", text], check=True, timeout=60)


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"]\((?!http)([^)#]+)", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
    assert {path.stem for path in (ROOT / "screenshots").iterdir()} == set(SCENES)


def test_every_filter_key_is_documented():
    assert [key for key in KEYS if f"`{key}:" not in (ROOT / "docs/filter.md").read_text()] == []
