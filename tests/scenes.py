"""Drives the UI for tests, and lists the snapshot-tested screens. `python tests/scenes.py` draws screenshots/."""

import asyncio
import functools
import os
import sys
import tempfile
import time
from contextlib import asynccontextmanager, chdir, contextmanager
from pathlib import Path
from unittest import mock

from hooktrail.demo.play import sources_in, tell
from hooktrail.service.indexing import LiveIndexer
from hooktrail.ui.app import Hooktrail

STORY_MS = 1_775_052_000_000  # 2026-04-01 14:00 UTC
WIDE, SMALL = (160, 45), (80, 24)
FORCE_PUSH = ["slash", *"force", "enter", "g", "escape"]

# The size, the theme, and the keys that lead there.
SCENES = {
    "stream": ((160, 30), "textual-dark", FORCE_PUSH),
    "stream-light": ((160, 36), "textual-light", ["g", *"jjjj", "enter"]),
    "stream-small": (SMALL, "textual-dark", ["left_square_bracket"]),
    "stream-small-detail": (SMALL, "textual-light", [*FORCE_PUSH, "enter"]),
    "stream-small-sessions": (SMALL, "textual-dark", ["s", "k"]),
    "filter-mistake": (SMALL, "textual-dark", ["slash", *"action:blok"]),
    "filter-completion": (SMALL, "textual-dark", ["slash", *"ki", "tab"]),
    "transcript": (WIDE, "textual-dark", [*FORCE_PUSH, "j", "t"]),
    "transcript-small": (SMALL, "textual-light", [*FORCE_PUSH, "t", "enter"]),
    "chain": (WIDE, "textual-dark", [*FORCE_PUSH, "c"]),
    "chain-entity": (SMALL, "textual-dark", ["slash", *"Floats", "enter", "enter", "N", "enter"]),
    "heartbeats": ((160, 30), "textual-dark", ["4", "j"]),
    "heartbeats-small": (SMALL, "textual-light", ["4", "f"]),
    "hooks": ((120, 24), "textual-dark", ["5"]),
    "hooks-small": (SMALL, "textual-light", ["5", *"sssss"]),
    "help": (SMALL, "textual-dark", ["question_mark"]),
}


@contextmanager
def app_on(sources, session_id=None):
    indexer = LiveIndexer(sources, session_id)
    try:
        yield Hooktrail(sources, indexer, session_id)
    finally:
        indexer.close()


async def until(pilot, condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert pilot.app.return_code is None, "the app has ended"
        assert time.monotonic() < deadline, "the screen never reached the expected state"
        await pilot.pause(0.01)


async def settle(pilot):
    for _ in range(2):  # settling can post the messages that unsettle it again
        await pilot.pause()
        await until(pilot, lambda: pilot.app.is_settled)
    await pilot.pause()


async def press(pilot, *keys):
    await settle(pilot)
    for key in keys:
        await pilot.press(key)
        if len(key) > 1 or not pilot.app.screen.query("Input:focus"):
            await settle(pilot)
    await settle(pilot)


def driven(test):
    @functools.wraps(test)
    def run(*args, **options):
        asyncio.run(test(*args, **options))

    return run


@asynccontextmanager
async def screen(home, session_id=None, size=(160, 30)):
    with app_on(home.sources, session_id) as app:
        async with app.run_test(size=size, notifications=True) as pilot:
            await settle(pilot)
            yield pilot


def text_of(widget):
    return "\n".join(strip.text for strip in widget.render_lines(widget.outer_size.region))


async def shows(pilot, widget, text):
    await until(pilot, lambda: text in text_of(widget))


@contextmanager
def story_app(home, theme):
    """The demo's story, told to its end, on a stopped clock."""
    asyncio.run(tell(home, STORY_MS))
    with (
        mock.patch("hooktrail.clock.time", mock.Mock(time=lambda: STORY_MS / 1000 + 55)),
        mock.patch("hooktrail.replay.process.HookProcess.seconds", 0.004),
        chdir(f"{home}/shop"),
        app_on(sources_in(home)) as app,
    ):
        app.theme = theme
        yield app


async def _draw(app, size, keys):
    async with app.run_test(size=size) as pilot:
        await press(pilot, *keys)
        return app.export_screenshot(simplify=True)


def main():
    folder = Path(__file__).parents[1] / "screenshots"
    folder.mkdir(exist_ok=True)
    for name in sys.argv[1:] or SCENES:
        size, theme, keys = SCENES[name]
        with tempfile.TemporaryDirectory() as scratch:
            home = os.path.realpath(scratch)
            with mock.patch.dict(os.environ, {"HOME": home, "TZ": "UTC", "PATH": os.environ["PATH"]}, clear=True):
                time.tzset()
                with story_app(home, theme) as app:
                    (folder / f"{name}.svg").write_text(asyncio.run(_draw(app, size, keys)))


if __name__ == "__main__":
    main()
