"""Finds the words that are secret because of the words before them: `--token x`, `curl -su me:x`, `password is x`."""

import re
from collections.abc import Iterator

from hooktrail.masking.names import is_secret, is_secret_name, looks_like_password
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
    "cargo": ("login",),
    "wandb": ("login",),
    "gem": ("-k",),
    "doctl": ("-t",),
    "vercel": ("-t",),
    "snmpwalk": ("-c",),
    "snmpget": ("-c",),
    "signtool": ("/p",),
    "security": ("-P",),
    "unlock-keychain": ("-p",),
    "put-parameter": ("--value",),
}
# These take it as their second word after this one, following a user's or a network's name.
_AFTER_A_NAME = ("add_user", "change_password", "wpa_passphrase")
# These take it only with no space, as in `-pSECRET`.
_JOINED_P = ("mysql", "mariadb", "7z", "rar", "unrar")
# The options that take `user:password`, by program.
_LOGIN_OPTIONS = {
    "curl": ("-u", "-U", "--user", "--proxy-user", "--cert"),
    "http": ("-a", "--auth"),
    "https": ("-a", "--auth"),
    "xh": ("-a", "--auth"),
    "lftp": ("-u",),
    "smbclient": ("-U", "--user"),
}
_SETTERS = ("set", "setx", "setenv", "config", "ENV", "#define", "add", "login")  # then a name and its value
_LABELS = ("password", "passphrase", "token", "authtoken", "requirepass", "masterauth")
_SAID_OF_A_PASSWORD = ("required", "not", "too", "wrong", "incorrect", "invalid", "missing", "the", "a")
_SEARCHERS = ("grep", "egrep", "rg", "ag", "ack", "man")

_NAME = re.compile(r"(?:\S*:)?([\w.-]+)")
_FILE_NAME = re.compile(r"[\w~./-]+\.(?:txt|json|pem|key)")  # as in `curl -b cookies.txt`
_SETTING = re.compile(r"(?:--from-literal=)?\w[\w.-]*=(?=.)")
_ECHOED = (
    r"\b(?:echo|printf)(?: -[ne]| [\"']?%s(?:\\n)?[\"']?)? +"
    r"(?P<value>\"[^\"\n]{0,500}\"|'[^'\n]{0,500}'|[^\s|;&]{1,500}+)"
)
_READS_A_PASSWORD = (
    r"(?:--password-stdin|--with-token|\bsudo -\w{0,3}S|\bchpasswd| passwd\b|\bsecret (?:set|create|put))"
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
            if not text.is_reference(start) and not _FILE_NAME.fullmatch(text[start, end]):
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
    sets_a_secret = _sets_a_secret(words[:4])
    has_joined_p = False
    for index, word in enumerate(words):
        previous = words[max(index - 3, 0) : index]
        last = previous[-1] if previous else ""
        if sets_a_secret and (setting := _SETTING.match(word)):
            yield index, setting.end()
        elif word.startswith("-"):
            if (offset := _joined_secret(word, password_options, login_options, has_joined_p)) is not None:
                yield index, offset
        elif _is_one_of(last, login_options):
            if (offset := _password_offset(word)) is not None:
                yield index, offset
        elif _is_one_of(last, password_options) or _is_announced(previous, word) or _follows_a_name(previous):
            yield index, 0
            password_options.discard(last)  # in `sshpass -p x ssh -p 22`, the second is a port
        program = word.rpartition("/")[2]
        password_options.update(_PASSWORD_OPTIONS.get(program, ()))
        login_options.update(_LOGIN_OPTIONS.get(program, ()))
        has_joined_p = has_joined_p or program.startswith(_JOINED_P)
    if "htpasswd" in words[:2] and any(re.fullmatch(r"-\w*b\w*", word) for word in words):
        yield len(words) - 1, 0


def _sets_a_secret(first_words: list[str]) -> bool:
    """As `kubectl create secret` and `fly secrets set` do. There a value is secret under any name."""
    return ("secret" in first_words or "secrets" in first_words) and ("create" in first_words or "set" in first_words)


def _follows_a_name(previous: list[str]) -> bool:
    return len(previous) >= 2 and previous[-2] in _AFTER_A_NAME


def _is_one_of(word: str, options: set[str]) -> bool:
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
    if (option in password_options and not word.startswith("-key")) or (has_joined_p and option == "-p"):
        return len(name)
    return None


def _is_announced(previous: list[str], word: str) -> bool:
    """Whether the few words before this one say that it is a secret."""
    if not previous or word in ("=", ":", "=>", ":="):
        return False
    name = _NAME.fullmatch(previous[-1])
    if not name:
        return False
    if previous[-1].startswith("-"):
        return is_secret(name[1], word)
    if previous[-1].isalpha():
        return _is_announced_in_words(previous, word)
    is_set = any(setter in previous for setter in _SETTERS)
    if is_secret_name(name[1]):
        return is_set or ("/" not in previous[-1] and looks_like_password(word))
    return is_set and is_secret_name(name[1].partition(".")[0]) and looks_like_password(word)  # pypi-token.site


def _is_announced_in_words(previous: list[str], word: str) -> bool:
    earlier, last = ["", *previous][-2:]
    phrase = f"{earlier} {last}".lower()
    if last.lower() == "bearer":
        return len(word) >= 8 and word.lower() not in ("authentication", "authorization")
    if last.lower() in ("is", "was", "to") and earlier.lower() in ("password", "passphrase", "passcode", "secret"):
        return word.rstrip(".,") not in _SAID_OF_A_PASSWORD
    if last == "is":
        return looks_like_password(word) and is_secret(earlier, word)
    if phrase in ("identified by", "with password", "encrypted password", "login password"):
        return True
    if is_secret_name(last) and (earlier in ("set", "ENV") or previous[0] == "login"):  # as in a .netrc
        return True
    return (phrase == "api key" or last.lower() in _LABELS) and looks_like_password(word)  # not `the token expired`
