"""The hooks and permission rules that apply in a project. Hooks import this, so it stays light."""

import json
import os
import sys

from hooktrail.values import as_object, as_text

MANAGED_DIR = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
MAX_BYTES = 16 << 20


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def settings_path(scope: str, claude_dir: str, project: str) -> str:
    if scope == "user":
        return os.path.join(claude_dir, "settings.json")
    return os.path.join(project, ".claude", "settings.json" if scope == "project" else "settings.local.json")


class SettingsFile:
    """One JSON file. An absent or empty file has no data; one that cannot be used has an `error`."""

    def __init__(self, path: str, scope: str, plugin_root: str = "") -> None:
        self.path, self.scope, self.plugin_root = path, scope, plugin_root
        self.data: dict[str, object] = {}
        self.raw, self.error, self.changed_ms = b"", "", 0
        try:
            with open(path, "rb") as file:
                self.changed_ms = os.fstat(file.fileno()).st_mtime_ns // 1_000_000
                self.raw = file.read(MAX_BYTES + 1)
            if len(self.raw) > MAX_BYTES:
                raise ValueError(f"it is over {MAX_BYTES >> 20} MB")
            text = self.raw.decode("utf-8-sig")
            data = json.loads(text) if text.strip() else {}
            if not isinstance(data, dict):
                raise ValueError("it does not hold a JSON object")
            self.data = data
        except (FileNotFoundError, NotADirectoryError):
            pass
        except json.JSONDecodeError as error:
            self.error = f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        except UnicodeDecodeError:
            self.error = "it is not UTF-8 text"
        except (OSError, ValueError, RecursionError) as error:
            self.error = str(getattr(error, "strerror", error))

    def hooks(self) -> list["Hook"]:
        return [
            Hook(self, event, as_text(as_object(group).get("matcher")), entry)
            for event, groups in as_object(self.data.get("hooks")).items()
            for group in as_list(groups)
            for entry in as_list(as_object(group).get("hooks"))
            if isinstance(entry, dict)
        ]


class Hook:
    """One entry under an event. `command` is empty for a prompt, agent or HTTP hook."""

    def __init__(self, file: SettingsFile, event: str, matcher: str, entry: dict[str, object]) -> None:
        self.file, self.event, self.matcher, self.entry = file, event, matcher, entry
        command = entry.get("command")
        self.command = command if isinstance(command, str) else ""
        if isinstance(arguments := entry.get("args"), list):
            import shlex

            self.command = shlex.join([self.command, *map(str, arguments)])
        if file.plugin_root:
            self.command = self.command.replace("${CLAUDE_PLUGIN_ROOT}", file.plugin_root)


def _managed() -> list[str]:
    extras = os.path.join(MANAGED_DIR, "managed-settings.d")
    names = sorted(os.listdir(extras)) if os.access(extras, os.R_OK) and os.path.isdir(extras) else []
    main = os.path.join(MANAGED_DIR, "managed-settings.json")
    return [main, *(os.path.join(extras, name) for name in names if name.endswith(".json"))]


def _plugin_files(claude_dir: str, project: str, files: list[SettingsFile]) -> list[SettingsFile]:
    enabled = {name: (on, file) for file in files for name, on in as_object(file.data.get("enabledPlugins")).items()}
    if not enabled:
        return []
    registry = SettingsFile(os.path.join(claude_dir, "plugins", "installed_plugins.json"), "plugin")
    found = []
    for name, (on, enabled_in) in enabled.items():
        listed = as_object(registry.data.get("plugins")).get(name) if on else None
        installs = map(as_object, as_list(listed) or [listed])  # older clients list one install, not several
        root = next((as_text(i.get("installPath")) for i in installs if i.get("projectPath") in (None, project)), "")
        if not root:
            continue
        manifest = SettingsFile(os.path.join(root, ".claude-plugin", "plugin.json"), "plugin", root)
        declared = manifest.data.get("hooks")
        paths = ["hooks/hooks.json", *(path for path in as_list(declared) or [declared] if isinstance(path, str))]
        manifest.data = as_object(declared) if "hooks" in as_object(declared) else {"hooks": as_object(declared)}
        unique = dict.fromkeys(os.path.normpath(os.path.join(root, path)) for path in paths)
        for file in (manifest, *(SettingsFile(path, "plugin", root) for path in unique)):
            # A plugin's files keep the times of its release, which say nothing of when it was switched on.
            file.changed_ms = max(file.changed_ms, enabled_in.changed_ms, registry.changed_ms)
            found.append(file)
    return found


class Wiring:
    """Every settings file that applies in a project, and the hooks that they wire up."""

    def __init__(self, claude_dir: str, project: str) -> None:
        self.project = project
        scopes = ("local", "project", "user") if project else ("user",)
        paths = {settings_path(scope, claude_dir, project): scope for scope in scopes}  # in a home, two are one file
        self.files = [SettingsFile(path, scope) for path, scope in reversed(paths.items())]
        self.files += [SettingsFile(path, "managed") for path in _managed()]
        switch = next((file for file in reversed(self.files) if "disableAllHooks" in file.data), None)
        self.disabled_by = switch if switch and switch.data["disableAllHooks"] is True else None
        managed_only = any(f.scope == "managed" and f.data.get("allowManagedHooksOnly") is True for f in self.files)
        self.files += _plugin_files(claude_dir, project, self.files)
        self.declared = [hook for file in self.files for hook in file.hooks()]
        self.hooks = self.declared
        if self.disabled_by and self.disabled_by.scope == "managed":
            self.hooks = []
        elif self.disabled_by or managed_only:
            self.hooks = [hook for hook in self.declared if hook.file.scope == "managed"]

    def rules(self, verdict: str) -> list[tuple[str, SettingsFile]]:
        """The permission rules listed under `allow`, `ask` or `deny`."""
        return [
            (rule, file)
            for file in self.files
            for rule in as_list(as_object(file.data.get("permissions")).get(verdict))
            if isinstance(rule, str)
        ]
