"""Finds the words that are secret because of the words before them: `--token x`, `curl -su me:x`, `password is x`."""

import re
from collections.abc import Iterator

from hooktrail.masking.names import is_secret, is_secret_name
from hooktrail.masking.words import Span, Text

# The options that take a password, by a word that comes earlier in the command.
_PASSWORD_OPTIONS = {
    "curl": ("-b",),
    "redis-cli": ("-a", "--pass", "AUTH", "auth", "requirepass"),
    "valkey-cli": ("-a", "--pass", "AUTH", "auth", "requirepass"),
    "redis-server": ("--requirepass", "--masterauth"),
    "sshpass": ("-p",),
    "login": ("-p",),
    "mongo": ("-p",),
    "mongosh": ("-p",),
    "mongodump": ("-p",),
    "mongorestore": ("-p",),
    "cqlsh": ("-p",),
    "cypher-shell": ("-p",),
    "sqlcmd": ("-P",),
    "bcp": ("-P",),
    "ipmitool": ("-P",),
    "mosquitto_pub": ("-P",),
    "mosquitto_sub": ("-P",),
    "ldapsearch": ("-w",),
    "ldapadd": ("-w",),
    "ldapmodify": ("-w",),
    "zip": ("-P",),
    "unzip": ("-P",),
    "ssh-keygen": ("-N", "-P"),
    "openssl": ("-k", "-K", "-pass", "-passin", "-passout", "-hmac"),
    "add-generic-password": ("-w",),
    "secret": ("-b", "--body", "--value", "--secret-string"),
    "secretsmanager": ("--secret-string",),
    "twine": ("-p",),
    "nuget": ("-k",),
    "useradd": ("-p",),
    "vault": ("login",),
}
# These take it only with no space, as in `-pSECRET`.
_JOINED_P = ("mysql", "mariadb", "7z", "rar", "unrar")
# The options that take `user:password`, by program.
_LOGIN_OPTIONS = {
    "curl": ("-u", "-U", "--user", "--proxy-user"),
    "http": ("-a", "--auth"),
    "https": ("-a", "--auth"),
    "xh": ("-a", "--auth"),
    "lftp": ("-u",),
    "smbclient": ("-U", "--user"),
}
_SETTERS = ("set", "setx", "setenv", "config", "ENV", "add", "login")  # followed by a name, and then its value
_SEARCHERS = ("grep", "egrep", "rg", "ag", "ack", "man")

_NAME = re.compile(r"(?:\S*:)?([\w.-]+)")
_ECHOED = (
    r"\b(?:echo|printf)(?: -n| [\"']?%s(?:\\n)?[\"']?)? +(?P<value>\"[^\"\n]{0,500}\"|'[^'\n]{0,500}'|[^\s|;&]{1,500}+)"
)
_READS_A_PASSWORD = (
    r"(?:--password-stdin|--with-token|\bsudo -\w{0,3}S|\bchpasswd|\bpasswd --stdin|\bsecret (?:set|create|put))"
)
_PIPED_IN = rf"{_ECHOED} *\|[^|;&\n]{{0,200}}?{_READS_A_PASSWORD}"
_GIVEN_AS_INPUT = rf"{_READS_A_PASSWORD}[^|;&\n<]{{0,200}}+<<< *(?P<value>\"[^\"\n]*+\"|'[^'\n]*+'|[^\s|;&]++)"


def secret_arguments(text: Text) -> Iterator[Span]:
    for command in text.commands():
        spans = [text.unquoted(word) for word in command]
        words = [text[span] for span in spans]
        for index, offset in secret_words(words):
            start, end = spans[index]
            start, end = text.unquoted((start + offset, end))
            if not text.is_reference(start):
                yield (start, end)
    yield from _standard_input(text)


def _standard_input(text: Text) -> Iterator[Span]:
    for sign, pattern in (("|", _PIPED_IN), ("<<<", _GIVEN_AS_INPUT)):
        if sign in text.source:  # most texts then need no pattern compiled
            for found in re.finditer(pattern, text.source):
                value = text.unquoted(found.span("value"))
                if not text.is_reference(value[0]):
                    yield value


def secret_words(words: list[str]) -> Iterator[tuple[int, int]]:
    """For one command: the index of each word that ends in a secret, and where in that word the secret starts."""
    if words and words[0] in _SEARCHERS:
        return
    password_options: set[str] = set()
    login_options: set[str] = set()
    has_joined_p = False
    for index, word in enumerate(words):
        previous = words[max(index - 3, 0) : index]
        last = previous[-1] if previous else ""
        if word.startswith("-"):
            if (offset := _joined_secret(word, password_options, login_options, has_joined_p)) is not None:
                yield index, offset
        elif _option(last, login_options):
            if (offset := _password_offset(word)) is not None:
                yield index, offset
        elif _option(last, password_options) or _is_announced(previous, word):
            yield index, 0
            password_options.discard(last)  # in `sshpass -p x ssh -p 22`, the second is a port
        program = word.rpartition("/")[2]
        password_options.update(_PASSWORD_OPTIONS.get(program, ()))
        login_options.update(_LOGIN_OPTIONS.get(program, ()))
        has_joined_p = has_joined_p or program.startswith(_JOINED_P)
    if "htpasswd" in words[:2] and any(re.fullmatch(r"-\w*b\w*", word) for word in words):
        yield len(words) - 1, 0


def _option(word: str, options: set[str]) -> bool:
    """Whether the word is one of the options, or ends with one, as `-su` does with `-u`."""
    is_cluster = word.startswith("-") and word[1:].isalpha() and len(word) <= 7
    return word in options or (is_cluster and f"-{word[-1]}" in options)


def _password_offset(login: str) -> int | None:
    """Where the password starts in `user:password`. With no password, as in `-u KEY:`, the user is the secret."""
    found = re.search("[:%,]", login)
    if not found:
        return None
    return 0 if found.end() == len(login) else found.end()


def _joined_secret(word: str, password_options: set[str], login_options: set[str], has_joined_p: bool) -> int | None:
    name = word.partition("=")[0] + "=" if word.startswith("--") else word[:2]
    value = word[len(name) :]
    option = name.rstrip("=")
    if not value or word in password_options:
        return None
    if option in login_options and (offset := _password_offset(value)) is not None:
        return len(name) + offset
    if option in password_options or (has_joined_p and option == "-p"):
        return len(name)
    return None


def _is_announced(previous: list[str], word: str) -> bool:
    """Whether the few words before this one say that it is a secret."""
    if not previous or word in ("=", ":", "=>", ":="):
        return False
    earlier, last = ["", *previous][-2:]
    name = _NAME.fullmatch(last)
    if not name:
        return False
    if last.startswith("-"):
        return is_secret(name[1], word)
    if last.lower() == "bearer":
        return len(word) >= 8 and word.lower() not in ("authentication", "authorization")
    if last.lower() in ("is", "was", "to") and earlier.lower() in ("password", "passphrase", "passcode", "secret"):
        return word.rstrip(".,") not in (
            "required",
            "not",
            "too",
            "wrong",
            "incorrect",
            "invalid",
            "missing",
            "the",
            "a",
        )
    if last == "is":
        return _is_unlike_prose(word) and is_secret(earlier, word)
    if (earlier.lower(), last.lower()) in (("identified", "by"), ("with", "password"), ("encrypted", "password")):
        return True
    if not is_secret_name(name[1]):
        return False
    if last.isalpha():  # `password x` in a .netrc, but not `the token expired` or `secret list`
        is_set = earlier in ("set", "ENV") or previous[0] == "login"
        return is_set or (last.lower() in ("password", "token", "authtoken") and _is_unlike_prose(word))
    return any(setter in previous for setter in _SETTERS) or ("/" not in last and _is_unlike_prose(word))


def _is_unlike_prose(word: str) -> bool:
    has_letters_and_digits = any(map(str.isdigit, word)) and any(map(str.isalpha, word))
    return len(word) >= 6 and has_letters_and_digits and "/" not in word and not re.search(r"\.[a-z]{1,4}$", word)
