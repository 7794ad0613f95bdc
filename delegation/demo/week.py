"""A made-up week: a supervisor that types everything at first, and learns to hand work over."""

import random
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from delegation.demo.logs import ClaudeLog, CodexLog

_PROJECTS = {
    "/home/dev/storefront": ("cart", "checkout", "catalog", "coupons", "search", "shipping"),
    "/home/dev/billing-api": ("invoices", "refunds", "ledger", "webhooks", "tax"),
    "/home/dev/ops-tools": ("backup", "deploy", "alerts"),
}
_DELEGATES = ("gpt-5.4-mini", "gpt-5.3-codex")
# For each day, oldest first: the tasks that the supervisor typed, and those that it handed over.
_DAYS = ((5, 1), (5, 2), (3, 2), (1, 1), (3, 4), (2, 6), (1, 4))


class _Week:
    def __init__(self, claude: Path, codex: Path) -> None:
        self._claude, self._codex = claude, codex
        self._random = random.Random(11)
        # Each delegate's log, with its supervisor's session.
        self.handed: list[tuple[CodexLog, str]] = []

    def _id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def _code(self, topic: str, least: int, most: int, prefix: str = "") -> str:
        lines: list[str] = []
        size = self._random.randint(least, most)
        while len(lines) < size:
            verb = self._random.choice(("load", "check", "total", "merge", "render", "sync"))
            limit = self._random.randint(2, 500)
            lines += [
                f"def {verb}_{topic}_{len(lines)}(items):",
                f"    kept = [item for item in items if item.size < {limit}]",
                f"    return {verb}(kept, limit={limit})",
                "",
            ]
        return "".join(f"{prefix}{line}\n" for line in lines[:size])

    def _edit(self, log: ClaudeLog, topic: str, most: int, error: str = "") -> None:
        texts = {"old_string": self._code(topic, 1, 6), "new_string": self._code(topic, 2, most)}
        log.call("Edit", {"file_path": f"{log.cwd}/src/{topic}.py", **texts}, error)

    def _type_it(self, log: ClaudeLog, topic: str) -> None:
        if self._random.random() < 0.5:
            path = f"{log.cwd}/src/{topic}.py"
            log.call("Write", {"file_path": path, "content": self._code(topic, 40, 190)})
        else:
            test = self._code(topic, 30, 150)
            log.call("Bash", {"command": f"cat > tests/test_{topic}.py <<'EOF'\n{test}EOF\npytest"})
        self._edit(log, topic, 40, error="<tool_use_error>String not found.</tool_use_error>")
        self._edit(log, topic, 40)
        script = self._code(topic, 4, 28) + f"open('src/{topic}.py', 'w').write(text)\n"
        log.call("Bash", {"command": f"python3 - <<'PY'\n{script}PY"})

    def _hand_it_over(self, log: ClaudeLog, topic: str) -> None:
        if len(self.handed) % 6 == 1:
            draft = {"file_path": f"{log.cwd}/src/{topic}.py", "content": "pass\n" * 900}
            log.call("Write", draft, error="PreToolUse hook: Denied. The delegation rate is low.")
        brief = f"Rework src/{topic}.py.\nKeep its interface.\nAdd tests, and run them.\n"
        if self._random.random() < 0.15:
            helper = ClaudeLog(
                self._claude, log.cwd, log.at, "claude-haiku-5-5", log.session, self._id()[:8]
            )
            path, helper.context = f"{log.cwd}/tests/test_{topic}.py", 9000
            helper.call("Write", {"file_path": path, "content": self._code(topic, 60, 160)})
            return
        log.call("Bash", {"command": f"cat > /tmp/brief.md <<'EOF'\n{brief}EOF"})
        log.call("Bash", {"command": "delegation run -- codex exec < /tmp/brief.md"})
        model = _DELEGATES[len(self.handed) % 3 == 2]
        delegate = CodexLog(self._codex, log.cwd, log.at, session=self._id(), model=model)
        self.handed.append((delegate, log.session))
        for step in range(20):
            delegate.context = 12_000 + 1500 * step
            delegate.shell(f"rg -n -C {step} '{'|'.join([topic] * 80)}' src tests")
        old, new = self._code(topic, 5, 30, "-"), self._code(topic, 50, 170, "+")
        delegate.patch(f"*** Update File: src/{topic}.py\n@@\n{old}{new}")
        test = self._code(topic, 30, 110)
        delegate.shell(f"cat > tests/test_{topic}.py <<'EOF'\n{test}EOF\npytest -q")
        self._edit(log, topic, 6)

    def write_day(self, begins: datetime, ends: datetime, typed: int, handed_over: int) -> None:
        tasks = [self._type_it] * typed + [self._hand_it_over] * handed_over
        self._random.shuffle(tasks)
        for number, task in enumerate(tasks):
            (cwd,) = self._random.choices(list(_PROJECTS), weights=(5, 3, 1))
            at = begins + (ends - begins) * number / len(tasks)
            log = ClaudeLog(self._claude, cwd, at, session=self._id())
            topic, log.context = self._random.choice(_PROJECTS[cwd]), 40_000
            log.say(f"I will read the {topic} code and plan the change.", tokens=6000)
            task(log, topic)
            message = f"Rework {topic}\n\nIt failed on empty input.\n"
            log.call("Bash", {"command": f"git commit -am \"$(cat <<'EOF'\n{message}EOF\n)\""})

    def write_own_session(self, at: datetime) -> None:
        """Write a session in which the person uses Codex directly, which is no delegation."""
        log = CodexLog(self._codex, "/home/dev/ops-tools", at, "cli", "codex-tui", self._id())
        log.patch(f"*** Add File: src/rotate.py\n{self._code('rotate', 120, 150, '+')}")


def write_week(claude: Path, codex: Path, now: datetime) -> list[tuple[CodexLog, str]]:
    """Write the same logs every time, over the seven local days that end at `now`.

    Returns each delegate's log, with its supervisor's session.
    """
    week, today = _Week(claude, codex), now.replace(hour=0, minute=0, second=0, microsecond=0)
    for back, (typed, handed_over) in enumerate(reversed(_DAYS)):
        day = today - timedelta(days=back)
        hours = (day + timedelta(hours=9), day + timedelta(hours=18)) if back else (day, now)
        week.write_day(*hours, typed, handed_over)
    week.write_own_session(today - timedelta(days=3, hours=-20))
    week.handed.sort(key=lambda handed: handed[0].at)
    week.handed[-1][0].quota(41, 10080, now + timedelta(days=3, hours=5))
    return week.handed
