"""`hooktrail wrap`: runs a hook with its input, output, exit status and signals passed through, and has it recorded.

The hook starts before anything is imported. A second thread imports and opens the ledger while it runs.
"""

import _signal  # type: ignore[import-not-found]  # `signal` adds only enums, and imports `enum`
import _thread
import os
import select
import time

RECORDING_SECONDS = 3  # for a disk that hangs; a locked, full or foreign ledger is given up on much sooner
KEPT_OUTPUT = 1 << 20
_FORWARDED = (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP, _signal.SIGQUIT, _signal.SIGUSR1, _signal.SIGUSR2)


class Hook:
    """A running hook."""

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.sent, self.said = bytearray(), {1: bytearray(), 2: bytearray()}
        self.signalled = self.status = self.duration_ms = 0
        pipes = [os.pipe() for _ in range(3)]
        ends = [pipes[0][0], pipes[1][1], pipes[2][1]]
        self._stdin, self._outputs = pipes[0][1], {pipes[1][0]: 1, pipes[2][0]: 2}
        self._woken, waker = os.pipe()
        os.set_blocking(waker, False)
        os.set_blocking(self._stdin, False)
        _signal.set_wakeup_fd(waker)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _FORWARDED)  # until there is a hook to pass them to
        # One word is a command line, as the client takes it. Through the shell, several words also get its errors.
        argv = ["/bin/sh", "-c", *(words if len(words) == 1 else ['exec "$@"', "sh", *words])]
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
        self._started = time.monotonic()
        defaults = (_signal.SIGPIPE, _signal.SIGXFSZ)  # Python ignores these
        self._pid = os.posix_spawn(argv[0], argv, os.environ, file_actions=actions, setsigdef=defaults, setsigmask=mask)
        for number in _FORWARDED:
            _signal.signal(number, self._forward)
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
        for end in ends:
            os.close(end)

    def _forward(self, number: int, _: object) -> None:
        self.signalled = number
        if self._pid:
            os.kill(self._pid, number)

    def _relay(self, source: int) -> None:
        target, data = self._outputs[source], os.read(source, 1 << 16)
        if len(self.said[target]) < KEPT_OUTPUT:
            self.said[target] += data
        is_open = bool(data)
        try:
            while data:
                select.select([], [target], [])
                data = data[os.write(target, data) :]
        except OSError:  # the client has stopped listening, and the hook finds that out as it would have
            is_open = False
        if not is_open:
            os.close(source)
            del self._outputs[source]

    def _feed(self, fed: int) -> int:
        try:
            return fed + os.write(self._stdin, self.sent[fed : fed + (1 << 16)])
        except BlockingIOError:
            return fed
        except BrokenPipeError:  # the hook does not read its input, which we still need
            return len(self.sent)

    def wait(self) -> None:
        inputs, fed = [0], 0
        while self._pid:
            feeding = [self._stdin] * (fed < len(self.sent))
            if not (inputs or feeding) and self._stdin >= 0:
                os.close(self._stdin)
                self._stdin = -1
            readable, writable, _ = select.select([*inputs, *self._outputs, self._woken], feeding, [])
            fed = self._feed(fed) if writable else fed
            for source in readable:
                if source == 0:
                    inputs *= self._take_input()
                elif source in self._outputs:
                    self._relay(source)
                elif os.read(self._woken, 512) and (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
                    self._pid, self.status = 0, os.waitstatus_to_exitcode(ended[1])
        self.duration_ms = round((time.monotonic() - self._started) * 1000)
        self._drain(bool(inputs))

    def _take_input(self) -> bool:
        data = os.read(0, 1 << 20)
        self.sent += data
        return bool(data)

    def _drain(self, has_input: bool) -> None:
        for _ in range(64):
            for source in select.select(list(self._outputs), [], [], 0)[0]:
                self._relay(source)
        # Whatever the hook left running keeps its output, and we do not wait for it.
        for source, target in self._outputs.items():
            moves = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, target, 1), (os.POSIX_SPAWN_CLOSE, 2)]
            os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=moves)
        while has_input and select.select([0], [], [], 0.02)[0]:
            has_input = self._take_input()


def _record(hook: Hook, options: list[str], ended: "_thread.LockType", recorded: "_thread.LockType") -> None:
    try:
        from hooktrail.recorder.verdicts import record

        ended.acquire()
        said = bytes(hook.said[1]), bytes(hook.said[2])
        record(options, hook.words, bytes(hook.sent), hook.status, *said, hook.duration_ms, hook.signalled)
    except Exception:  # a locked, full or foreign ledger: the verdict stands, and nothing may be added to the output
        return
    finally:
        recorded.release()


def run(arguments: list[str]) -> None:
    split = arguments.index("--") if "--" in arguments and arguments[0].startswith("--") else -1
    options, words = arguments[: max(split, 0)], arguments[split + 1 :]
    if not words:
        os.write(2, b"hooktrail: wrap needs a command: hooktrail wrap -- COMMAND\n")
        os._exit(1)  # 2 would block the user's work
    hook = Hook(words)
    ended, recorded = _thread.allocate_lock(), _thread.allocate_lock()
    ended.acquire()
    recorded.acquire()
    _thread.start_new_thread(_record, (hook, options, ended, recorded))
    hook.wait()
    ended.release()
    recorded.acquire(timeout=RECORDING_SECONDS)
    if hook.status < 0:
        if -hook.status != _signal.SIGKILL:
            _signal.signal(-hook.status, _signal.SIG_DFL)
        os.kill(os.getpid(), -hook.status)
    os._exit(hook.status)
