"""Uses the hooktrail that is installed in the given environment, from outside the checkout."""

import subprocess
import sys
import tempfile
from pathlib import Path

from terminal import Terminal, environment

installed = Path(sys.argv[1])
program = str(installed / "bin/hooktrail")
assert list(installed.glob("lib/*/site-packages/hooktrail/py.typed"))
with tempfile.TemporaryDirectory() as home:
    with Terminal([program, "demo"], home) as terminal:
        terminal.seen("Blocked by no_force_push", seconds=60)
        terminal.type("q")
        terminal.rest(10)
        assert terminal.process.wait(10) == 0
    subprocess.run([program, "record", "--tool", "packaged"], cwd=home, env=environment(home), check=True)
    assert b"packaged" in subprocess.check_output([program, "list"], cwd=home, env=environment(home))
print("The package works.")
