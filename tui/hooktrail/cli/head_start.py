"""Starts the scan for transcripts before the command line is parsed, where the command is sure to need it."""

from hooktrail.claude.early_scan import EarlyScan
from hooktrail.paths import default_claude_dirs, transcript_roots

_QUICK_QUESTIONS = {
    *("list", "sessions", "show", "attribute", "chain", "report"),
    *("heartbeats", "hooks", "doctor", "payload"),
}
_OTHER_USES = ("--claude-dir", "--follow", "--help")


def early_scan_for(words: list[str]) -> EarlyScan | None:
    if not words or words[0] not in _QUICK_QUESTIONS:
        return None
    if any(word.startswith(_OTHER_USES) for word in words):
        return None
    return EarlyScan(transcript_roots(default_claude_dirs()))
