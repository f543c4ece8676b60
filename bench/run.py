"""Prints each speed figure beside its peer or floor, as Markdown. Linux only.

It writes its corpora (9 GB with their indexes) into FOLDER and installs the peers there, each in an environment of
its own.
"""

import argparse
import os
import platform
import sqlite3
import subprocess
import sys
from pathlib import Path

import commands
import replaying
import rules
import screens
from corpus import SHAPES, home_for
from measure import heading

PARTS = (
    *("start", "live", "keys", "burst", "soak", "deletion"),
    *("list", "indexing", "subagents", "rules", "replay", "library", "recorder", "wide"),
)


def _peers(folder, python):
    for name, interpreter in (("cc-transcript", python), ("toolong", sys.executable)):
        if not (folder / name / "installed").exists():
            subprocess.run([interpreter, "-m", "venv", folder / name], check=True)
            subprocess.run([folder / name / "bin/pip", "install", "--quiet", name], check=True)
            (folder / name / "installed").touch()
    return folder


def _wide(homes):
    columns = {name: commands.first_pages(home) | screens.views(home) for name, home in homes.items()}
    print(f"\n### Other shapes\n\n| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for row in next(iter(columns.values())):
        cells = (
            text if figure <= target else f"**{text}**" for figure, target, text in (c[row] for c in columns.values())
        )
        print(f"| {row} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=[name for name in SHAPES if name != "tenth"])
    parser.add_argument("--peer-python", default="python3.13", help="cc-transcript needs 3.13")
    options = parser.parse_args()
    folder = options.folder.resolve()
    home, tenth, peers = (
        home_for(folder, "default"),
        home_for(folder, "tenth"),
        _peers(folder / "peers", options.peer_python),
    )
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, SQLite "
        f"{sqlite3.sqlite_version}"
    )
    heading("The default corpus")
    parts = {
        "start": lambda: screens.start_up(home, tenth, home_for(folder, "one-long-session")),
        "live": lambda: screens.latency(home, home_for(folder, "one-long-session"), peers),
        "keys": lambda: screens.keys(home),
        "burst": lambda: screens.burst(tenth),
        "soak": lambda: screens.soak(home_for(folder, "one-small-session")),
        "list": lambda: commands.blocked_calls(home, peers),
        "indexing": lambda: commands.indexing(home, tenth),
        "deletion": lambda: screens.deletion(home),
        "subagents": commands.subagents,
        "rules": lambda: rules.rules(home, peers),
        "replay": replaying.replay,
        "library": lambda: commands.library(home, peers),
        "recorder": commands.recorder,
        "wide": lambda: _wide({name: home_for(folder, name) for name in options.shapes}),
    }
    for name in options.only:
        parts[name]()


if __name__ == "__main__":
    main()
