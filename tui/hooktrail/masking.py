"""Masks secrets, for the recorder, reports and MCP answers.

The patterns are our own: the scanners on PyPI take longer to import than a hook may take in all.
"""

import os
import re

MASK = "[masked]"

_TOKENS = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)"
    r"|(?<![\w-])(?:(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|ya29\.|AIza|pypi-Ag"
    r"|dop_v1_|shpat_|SG\.)[\w.-]{16,}|(?:npm|hf)_[A-Za-z0-9]{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    r"|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=discord\.com/api/webhooks/)[\w/-]+",
    re.ASCII,
)
_WORD = (
    r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[_-]?key|credentials?|[_-](?:key|pass|pwd))"
)
_VALUE = r"""(?:\\"(?:[^\\\n]|\\[^"])*(?:\\")?|"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[^\s"'&;]+)"""
_LABELLED = re.compile(
    r"((?:authorization\\?[\"']?[:=] *\\?[\"']?(?:(?:bearer|basic|token) +)?|\bbearer +(?=\S{8})"
    rf"|{_WORD}(?:_\w{{1,20}})?\\?[\"']? *(?::=|[:=](?![:=])) *"
    rf"|(?:(?<!\w)--?[\w-]{{0,30}}{_WORD}|_{_WORD}|\bpass(?:word|phrase) is|\bsshpass -p) +(?!-)"
    r"|\b(?:curl\b[^\n|;]{0,200}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:"
    r"|(?:mysql\w*|mariadb|docker login)\b[^\n|;]{0,200}? (?-i:-p) ?)))" + _VALUE,
    re.IGNORECASE | re.ASCII,
)
_IN_URL = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)|(\b[Cc]ookie: *)[^\n\"']+")


def mask_secrets(text: str) -> str:
    """Masks keys of known shapes, values that are labelled as secrets, cookies, and passwords in URLs."""
    text = _IN_URL.sub(lambda found: (found[1] or found[2]) + MASK, _TOKENS.sub(MASK, text))
    return _LABELLED.sub(lambda found: found[1] + MASK, text)


def mask_home(text: str) -> str:
    """Writes home folders as `~`: this user's, and those in transcripts that came from another machine."""
    homes = [r"/(?:home|Users)/[\w.-]+", re.escape(os.path.expanduser("~").rstrip("/")) or "(?!)"]
    text = re.sub(rf"(?<![\w.~-])(?:{homes[1]}|{homes[0]})(?![\w-])", "~", text)
    return re.sub(r"(?<=/)-(?:home|Users)-\w+", "-~", text)  # the client's folder names spell the path with dashes


def mask(text: str) -> str:
    return mask_home(mask_secrets(text))
