"""Reads a hook's verdict from its exit status and output, as the client does. Hooks import this, so it stays light."""

import json

from hooktrail.values import as_object, as_text

_STDOUT_IS_CONTEXT = ("SessionStart", "UserPromptSubmit")


def without_prompt(message: str, prompt: str) -> str:
    """A prompt hook may quote the prompt, which it often blocked for holding a secret."""
    prompt = prompt.strip()
    return message.replace(prompt, "[the prompt]") if len(prompt) > 5 else message


class Verdict:
    """What one run of a hook said."""

    def __init__(self, event: str, exit_code: int, stdout: str, stderr: str) -> None:
        try:
            said = json.loads(stdout) if stdout.lstrip().startswith("{") else None
        except (ValueError, RecursionError):
            said = None
        output = as_object(said)
        specific = as_object(output.get("hookSpecificOutput"))
        answer = as_object(specific.get("decision"))
        permission = specific.get("permissionDecision") or answer.get("behavior") or output.get("decision")
        reason = as_text(specific.get("permissionDecisionReason") or answer.get("message") or output.get("reason"))
        notice = as_text(output.get("systemMessage"))
        plain = stdout if said is None and event in _STDOUT_IS_CONTEXT else ""

        self.status = "ok"
        self.context = as_text(specific.get("additionalContext") or plain)
        self.rewrite = as_object(specific.get("updatedInput") or answer.get("updatedInput"))
        self.grants = permission in ("allow", "approve")
        if exit_code == 2:
            self.action, self.message = "block", stderr.strip() or reason
        elif exit_code:
            self.action, self.message, self.status = "note", stderr.strip() or f"exit status {exit_code}", "crashed"
        elif permission in ("deny", "block"):
            self.action, self.message = "block", reason
        elif output.get("continue") is False:  # ends the turn, but does not keep the call from running
            action = "block" if event == "UserPromptSubmit" else "warn"
            self.action, self.message = action, as_text(output.get("stopReason")) or "Stopped the session"
        elif permission in ("ask", "defer"):
            self.action, self.message = "warn", reason or "Asked for the user's approval"
        elif self.rewrite:
            self.action, self.message = "note", self.context or reason or notice or "Rewrote the call"
        elif notice or self.context:
            self.action, self.message = "warn" if notice else "nudge", notice or self.context
        else:
            self.action, self.message = "allow", reason
