"""The story: an agent fixes a rounding bug, and meets every kind of guardrail on the way."""

import json

from hooktrail.demo.stage import HOOKS, REFUSAL, Call, Session, Stage
from hooktrail.service.traces import trace_decision
from hooktrail.times import DAY, HOUR, SECOND

CART = 'def total(items):\n    """The price of the cart."""\n    return sum(i.price * i.count for i in items)\n'
FORCE_PUSH = "Force-pushing rewrites shared history."


async def _linted(session: Session, edit: Call, seconds: float) -> None:
    await session.hook("lint.sh", "success", seconds, edit, "PostToolUse", stdout="All checks passed!")
    await session.end(edit, "The file has been updated.")


async def _docs(stage: Stage, now: int) -> None:
    docs = Session(stage, "docs", 3, now - 3 * DAY)
    await docs.prompt("Proofread the install guide")
    await docs.read("install.md", "# Instal\n")
    await _linted(docs, await docs.edit("install.md", "# Instal", "# Install"), 0.2)
    await docs.reply("I fixed one typo.", is_last=True)
    await docs.wait(20)
    said = (
        f"UserPromptSubmit operation blocked by hook:\n[{HOOKS}prompt.sh]: The prompt holds what looks like an API key."
    )
    docs.write(
        "system", subtype="informational", content=said + "\n\nOriginal prompt: Publish it with the key not-a-real-key"
    )


async def _api(stage: Stage, now: int) -> None:
    """The dispatcher dies half way, and nobody notices."""
    api = Session(stage, "api", 2, now - 2 * HOUR)
    await api.prompt("Add coupon support to the checkout endpoint")
    await api.read("src/cart.py", CART)
    write = await api.call(
        "Write", file_path=f"{api.cwd}/migrations/0007_coupons.sql", content="create table coupons (code text);\n"
    )
    await api.deny_by_rule(write, "frozen_migrations", "Migrations are generated, not written by hand.")
    await api.run("make migration FILE=migrations/0007_coupons.sql", "Generated 0007_coupons.sql", 2)
    api.has_dispatcher = False
    for file, seconds in (("src/coupons.py", 2.4), ("src/checkout.py", 2.9), ("src/cart.py", 2.2)):
        await _linted(api, await api.edit(file, "price = item.price", "price = discounted(item, coupon)"), seconds)
    await api.run("pytest -q", "48 passed in 3.1s", 3)
    await api.reply("Coupons work at checkout.", is_last=True)


async def _fix(shop: Session) -> None:
    await shop.prompt("Fix the rounding bug in the cart total")
    await shop.hook(
        "prompt.sh", "success", 0.02, None, "UserPromptSubmit", stdout="On branch cart, 2 commits ahead of main"
    )
    await shop.reply("I'll start with the cart and its tests.")
    await shop.read("src/cart.py", CART)
    await shop.end(
        await shop.call("Bash", command="pytest -q tests/test_cart.py"),
        "Exit code 1\nassert 0.30000000000000004 == 0.3",
        1.2,
        True,
    )
    install = await shop.call("Bash", command="pip install py-moneyed")
    await shop.rule("prefer_uv", "note", "This project uses uv.", install)
    rewrite = {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"command": "uv add py-moneyed"}}}
    await shop.hook("capt-hook", "success", 0.09, install, stdout=json.dumps(rewrite))
    await shop.end(install, "Added py-moneyed", 1, source="hook")
    edit = await shop.edit(
        "src/cart.py",
        "    return sum(i.price * i.count for i in items)",
        "    cents = sum(round(i.price * 100) * i.count for i in items)\n    return cents / 100",
    )
    await shop.rule("owned_code", "warn", "src/cart.py has a code owner: ask the payments team to review.", edit)
    await _linted(shop, edit, 0.6)
    await shop.run("pytest -q", "31 passed in 1.4s", 1.4)
    commit = await shop.call("Bash", command='git commit -am "Add up the cart in cents"')
    await shop.hook(
        "guard.sh", "non_blocking_error", 0.006, commit, stderr="guard.sh: line 4: jq: not found", exitCode=127
    )
    await shop.end(commit, "[cart 4e1f9a2] Add up the cart in cents")
    await shop.deny_by_rule(
        await shop.call("Bash", command="git push --force origin cart"), "no_force_push", FORCE_PUSH
    )


async def _ship(shop: Session) -> None:
    await shop.wait(2)
    await shop.deny_by_rule(
        await shop.call("Bash", command="git push --force origin cart"), "no_force_push", FORCE_PUSH
    )
    push = await shop.call("Bash", command="git push origin cart")
    await shop.rule("safe_git", "allow", "", push)
    await shop.end(push, "To origin\n   9b1c2d0..4e1f9a2  cart -> cart", 1)
    secret = await shop.call("Read", file_path=f"{shop.cwd}/.env")
    await shop.deny(secret, "File is in a directory that is denied by your permission settings.", reasonType="rule")

    brief = "Remove the build output"
    delegation = await shop.call("Agent", description="Clean up", prompt=brief)
    shop.agent = "a41c9"
    await shop.prompt(brief)
    removal = await shop.call("Bash", command="rm -rf build")
    await shop.deny(
        removal,
        f"PreToolUse:Bash hook error: [{HOOKS}guard.sh]: rm -rf cannot be undone. Use `make clean`.",
        source="hook",
    )
    clean = await shop.call("Bash", command="make clean")
    await shop.hook("guard.sh", "cancelled", 2.0, clean, timedOut=True)
    await shop.end(clean, "Removed build/")
    await shop.reply("The build output is gone.", is_last=True)
    shop.agent = None
    await shop.end(delegation, "The build output is gone.")

    await shop.reply("The fix is pushed.", is_last=True)
    reason = "Open an issue for the follow-up before you finish."
    await shop.rule("finish_gate", "block", reason, event="Stop")
    await shop.hook(
        "capt-hook",
        "blocking_error",
        0.08,
        None,
        "Stop",
        blockingError={"blockingError": reason, "command": HOOKS + "capt-hook"},
    )
    await shop.end(
        await shop.call("mcp__tracker__issue_create", title="Store prices as integers", path="src/cart.py"),
        "Created TRL-5",
    )
    await _traces(shop)


async def _traces(shop: Session) -> None:
    parent = None
    for tool, why, refs in (
        ("issue_create", "Floats will bite again in tax and refunds.", ["issue:TRL-5", "file:src/cart.py"]),
        ("branch_create", "The schema change needs a branch of its own.", ["branch:integer-prices"]),
    ):
        await shop.wait(0.6)
        trace = trace_decision(shop.now, tool, None, None, why, refs, parent, "claude", shop.id)
        parent = f"decision:d{await shop.stage.decisions.insert(trace)}"


async def _deploy(shop: Session) -> None:
    production = await shop.call("Bash", command="deploy production")
    await shop.beat("PermissionRequest")
    await shop.wait(6)
    await shop.deny(production, REFUSAL + "Try it on staging first", source="user_reject")
    staging = await shop.call("Bash", command="deploy staging")
    await shop.beat("PermissionRequest")
    await shop.end(staging, "Deployed 4e1f9a2 to staging", 3, source="user_temporary")
    await shop.call("Bash", command="deploy promote staging")
    await shop.beat("PermissionRequest")


async def past(stage: Stage, now: int) -> Session:
    """What has happened by the time that the screen opens."""
    await _docs(stage, now)
    await _api(stage, now)
    shop = Session(stage, "shop", 1, now - 22 * SECOND)
    await _fix(shop)
    return shop


async def present(shop: Session) -> None:
    """What plays live. It ends with a call that waits for its user."""
    await _ship(shop)
    await _deploy(shop)
