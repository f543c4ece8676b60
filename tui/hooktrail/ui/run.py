"""Runs the app, and hands a crash on to be reported briefly."""

import gc
import os
import sys

from hooktrail.model.sources import Sources
from hooktrail.service.indexing import LiveIndexer


def run(sources: Sources, indexer: LiveIndexer, session_id: str | None) -> None:
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a change waits for the next frame, and idle frames cost nothing
    sys.setswitchinterval(0.0005)  # the UI's thread gives up the GIL at each query, and must get it back soon
    gc.disable()  # start-up only allocates; the app turns collection on again
    from hooktrail.ui.app import Hooktrail

    app = Hooktrail(sources, indexer, session_id)
    app.error_console.quiet = True  # Textual would print every local variable, and those hold transcripts
    app.run()
    if app.return_code:
        raise app.crash or RuntimeError("the UI stopped")
