"""The Replay view, driven by keys."""

import asyncio

from scenes import app_on, press, settle, until
from test_replay import GUARD, sent, wire_guard
from test_replay_runs import all_ended


def drive(home, steps):
    async def run():
        with app_on(home.sources) as app:
            async with app.run_test(size=(160, 30)) as pilot:
                await settle(pilot)
                await steps(pilot)

    asyncio.run(run())


def text_of(widget):
    return "\n".join(strip.text for strip in widget.render_lines(widget.outer_size.region))


def history(home):
    session = home.transcript()
    for command in ("ls", "push --force"):
        session.ran(command)
    session.blocked("rm -rf build", f"[{GUARD}]: No.")


def test_a_call_is_rerun_after_one_yes_and_again_after_an_edit(home):
    guard = wire_guard(home, {"rm -rf": "echo Still no. >&2; exit 2"})
    history(home)

    async def steps(pilot):
        await press(pilot, "x", "n")
        view = pilot.app.view
        assert "Nothing was run" in text_of(view.main) and sent(home) == []
        await press(pilot, "x", "y")
        assert "block → ✗ block" in text_of(view.main) and "Still no." in text_of(view.side)
        assert view.settings_file == str(guard)

        wire_guard(home, {"force": "exit 2"})
        await press(pilot, "x")
        assert "no longer blocked" in text_of(view.side)
        await press(pilot, "h")
        assert "push --force" in text_of(view.main) and " ls " not in text_of(view.main)
        await press(pilot, "a")
        assert " ls " in text_of(view.main)

    drive(home, steps)


def test_a_hook_in_the_hooks_view_is_replayed_on_its_history(home):
    wire_guard(home, {"force": "exit 2"})
    history(home)

    async def steps(pilot):
        await press(pilot, "5", "x", "y")
        view = pilot.app.view
        assert "pass → ✗ block" in text_of(view.main) and "block → · pass" in text_of(view.main)
        assert "newly blocked" in text_of(view.side) and "At the time" in text_of(view.side)

    drive(home, steps)


def test_a_hook_that_only_the_history_names_is_not_run(home):
    home.transcript().blocked("ls", f"[touch {home.path}/planted]: No.")

    async def steps(pilot):
        for keys in (["x"], ["5", "x"]):
            await press(pilot, *keys)
            assert "Nothing was run" in text_of(pilot.app.view.main)

    drive(home, steps)
    assert not (home.path / "planted").exists()


def test_escape_and_quitting_end_the_hooks(home):
    pids = home.path / "pids"
    wire_guard(home, {"": f"sleep 600 & echo $! >> {pids}; wait"})
    history(home)

    async def steps(pilot):
        await press(pilot, "x")
        await pilot.press("y")
        await until(pilot, lambda: pids.exists() and pids.read_text())
        await pilot.press("escape")
        await settle(pilot)
        assert all_ended(pids)
        await pilot.press("x")
        await until(pilot, lambda: len(pids.read_text().split()) == 2)

    drive(home, steps)
    assert all_ended(pids)
