"""Where well-known programs take a password."""


def _each(programs: str, *options: str) -> dict[str, tuple[str, ...]]:
    return dict.fromkeys(programs.split(), options)


# The options that take a password, by a word that comes earlier in the command.
PASSWORD_OPTIONS = {
    **_each("sshpass login twine useradd unlock-keychain cqlsh cypher-shell beeline", "-p"),
    **_each("mongo mongosh mongodump mongorestore", "-p"),
    **_each("sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub zip unzip security", "-P"),
    **_each("ldapsearch ldapadd ldapmodify add-generic-password", "-w"),
    **_each("redis-cli valkey-cli", "-a", "--pass", "AUTH", "auth", "requirepass"),
    **_each("snmpwalk snmpget", "-c", "-A", "-X"),
    **_each("vault cargo wandb", "login"),
    **_each("nuget gem", "-k"),
    **_each("doctl vercel", "-t"),
    "curl": ("-b",),
    "redis-server": ("--requirepass", "--masterauth"),
    "mysqladmin": ("password",),
    "nmcli": ("password",),
    "db2": ("using",),
    "rclone": ("obscure",),
    "ssh-keygen": ("-N", "-P"),
    "openssl": ("-k", "-K", "-pass", "-passin", "-passout", "-hmac"),
    "secret": ("-b", "--body", "--value", "--secret-string"),
    "secretsmanager": ("--secret-string",),
    "put-parameter": ("--value",),
    "signtool": ("/p",),
    "schtasks": ("/p", "/rp"),
}

# The options that take `user:password`.
LOGIN_OPTIONS = {
    **_each("http https xh", "-a", "--auth"),
    "curl": ("-u", "-U", "--user", "--proxy-user", "--cert"),
    "ab": ("-A", "-P"),
    "lftp": ("-u",),
    "smbclient": ("-U", "--user"),
}

# The options that take a password only with no space, as in `-pSECRET`, by the start of the program's name.
JOINED_OPTIONS = {**_each("mysql mariadb 7z", "-p"), **_each("rar unrar", "-p", "-hp")}

# After these come a user's or a network's name, and then its password.
BEFORE_A_NAME = ("add_user", "change_password", "wpa_passphrase")

# These take a password as a plain argument, in a place that varies.
WITH_A_BARE_PASSWORD = ("net use", "net user", "alias set", "isql", "--encrypt", "-setairportnetwork", "http-basic")

# These print or read a password on standard input.
READS_A_PASSWORD = (
    r"--password-stdin|--with-token|--passphrase-fd|\bsudo -\w{0,3}S|\b\w{0,3}passwd\b(?<!/passwd)"
    r"|\b(?:kinit|cryptsetup)\b|\bsecret (?:set|create|put)"
)

SEARCHERS = frozenset(("grep", "egrep", "rg", "ag", "ack", "man"))

# For these, `-p` and `-w` are a port, a path, a package or the like.
WITHOUT_PASSWORD_OPTIONS = SEARCHERS | frozenset(
    """git docker docker-compose podman kubectl cargo go mvn gradle nx tsc npm npx pnpm yarn pip uv pytest python
    python3 make mkdir mktemp cp install rsync diff sort ls tar ssh scp nc nmap ps top lsof strace journalctl systemctl
    crontab psql pg_dump pg_restore createdb mysql mysqldump mariadb redis-cli unzip claude""".split()  # noqa: SIM905
)
