"""What a file's earlier lines tell about its later ones, and about its session."""

from msgspec import Struct

from hooktrail.claude.discover import folder_name
from hooktrail.claude.results import Batch
from hooktrail.model.enums import Mode
from hooktrail.model.events import FailureHook

REMEMBERED = 100  # recent calls and sidechain lines, which later lines refer to


def remember(recent: dict[str, str], key: str, value: str) -> None:
    recent[key] = value
    if len(recent) > REMEMBERED:
        del recent[next(iter(recent))]


def _project_of(cwd: str, folder: str) -> str:
    """The agent may have changed directory; the transcript's folder still spells the project."""
    path = cwd
    while len(path) > 1:
        if folder_name(path) == folder:
            return path
        path = path[: max(path.rfind("/"), 0)]
    return cwd


class Thread(Struct, array_like=True):
    project: str = ""
    version: str = ""
    is_embedded: bool = False  # run by a program on the Agent SDK, which need not load any settings file
    is_headless: bool = False  # run with `-p`
    records_approvals: bool = False  # its client writes who allowed each call
    mode: str = ""  # the latest permission mode
    mode_before_plan: str = ""
    first_prompt: str = ""
    is_first_prompt_settled: bool = False
    title: str = ""
    is_named: bool = False  # the user gave the title
    first_ms: int = 0
    last_ms: int = 0  # of the last dated line
    latest_ms: int = 0  # of any line: they can be out of order
    tools: dict[str, str] = {}  # of recent calls
    sidechains: dict[str, str] = {}
    failure_hooked_tools: set[str] = set()  # those for which a PostToolUseFailure hook was seen to run
    # For each agent, and "" for the main one:
    last_call: dict[str, str] = {}
    last_reply: dict[str, str] = {}
    batches: dict[str, tuple[Batch, int]] = {}  # how the calls of the latest reply have ended, and when
    occasions: dict[str, str] = {}  # the event that each hook event's records belong to, until the model speaks

    def start_in(self, cwd: str, folder: str, entrypoint: str) -> None:
        self.project = _project_of(cwd, folder)
        self.is_embedded = entrypoint in ("sdk-ts", "sdk-py")
        self.is_headless = entrypoint == "sdk-cli"

    def set_mode(self, mode: str) -> None:
        if mode == Mode.PLAN and self.mode != Mode.PLAN:
            self.mode_before_plan = self.mode
        self.mode = mode

    def leave_plan_mode(self) -> None:
        """The client goes back to the earlier mode, unless the person chose another, which the next prompt will say."""
        if self.mode == Mode.PLAN:
            self.mode = self.mode_before_plan

    def offer_first_prompt(self, text: str, is_command: bool) -> None:
        """A command such as `/model` does not say what a session is for. One that sets the model to work does."""
        if not self.is_first_prompt_settled:
            self.first_prompt, self.is_first_prompt_settled = text, not is_command

    def failure_hook(self, tool: str) -> FailureHook:
        if tool in self.failure_hooked_tools:
            return FailureHook.FOR_THIS_TOOL
        return FailureHook.FOR_ANOTHER_TOOL if self.failure_hooked_tools else FailureHook.UNSEEN
