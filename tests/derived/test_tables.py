"""What is kept between updates gives what a query over all rows does."""

import random
import shutil
import uuid
from contextlib import closing
from datetime import timedelta
from functools import partial

import duckdb
import pytest

import delegation
from delegation.cache import snapshot
from delegation.derived import incremental_table
from delegation.history import database, schema
from delegation.ingest.update import UpdateOptions, refresh, update
from delegation.queries import exports, gate_figures, gate_history, page
from delegation.queries.window import Window, Zone
from delegation.system import files
from delegation.system.lock import is_held
from tests.support import (
    HAIKU,
    OPUS,
    SONNET,
    ago,
    every_byte,
    patch,
    sides,
    text,
    write,
)

INLINE = "python3 - <<'E'\nprint(1)\nprint(2)\nE"


class Life:
    """Things that happen to logs, at any time in a month and in any order."""

    def __init__(self, home, seed):
        self.home, self.chance = home, random.Random(seed)
        self.claudes, self.codexes, self.owed = [], [], []
        self.supervise()
        self.hand_over()

    def when(self):
        return ago(
            self.chance.choice((0, 1, 2, 6, 7, 8, 15, 29)), hours=self.chance.randrange(1, 24)
        )

    def new(self, **more):
        session = str(uuid.UUID(int=self.chance.getrandbits(128)))
        return {"cwd": self.chance.choice(("/work/a", "/work/b")), "session": session, **more}

    def write(self, log):
        lines, name = self.chance.randrange(1, 99), self.chance.choice(("a.py", "b.md", "vendor/c"))
        log.at = min(ago(), log.at + timedelta(hours=self.chance.choice((0, 0, 1, 13, 200))))
        log.context = 1000
        (write if log in self.claudes else patch)(log, lines, name)

    def supervise(self):
        self.claudes.append(log := self.home.claude(self.when(), **self.new()))
        self.write(log)

    def go_on(self):
        self.write(self.chance.choice(self.claudes + self.codexes))

    def hand_over(self):
        (log := self.chance.choice(self.claudes)).call("Bash", {"command": "codex exec go"})
        self.codexes.append(self.home.codex(log.at, **self.new()))
        self.codexes[-1].shell(INLINE)

    def write_a_brief(self):
        log = self.chance.choice([log for log in self.claudes if log.model == OPUS] or self.claudes)
        log.call("Write", {"file_path": "/tmp/brief.md", "content": text(9)})

    def run_alone(self):
        self.codexes.append(log := self.home.codex(self.when(), **self.new()))
        self.write(log)

    def bridge(self):
        """Codex looks as if a person drove it, until the supervisor's result turns up."""
        log, named = self.chance.choice(self.claudes), self.new()
        call = log.request("mcp__codex__codex", {"prompt": "Go"})
        self.codexes.append(self.home.codex(log.at, source="vscode", originator="ide", **named))
        patch(self.codexes[-1], 7)
        result = {
            "type": "tool_result",
            "tool_use_id": call,
            "content": f"threadId: {named['session']}",
        }
        log.at += timedelta(seconds=1)
        self.owed.append(lambda: log.row("user", {"content": [result]}))

    def start_a_subagent(self):
        main = self.chance.choice(self.claudes)
        main.call("Agent", {"prompt": "Go"})
        name, model = str(len(self.claudes)), self.chance.choice((HAIKU, SONNET))
        self.claudes.append(
            self.home.claude(main.at, main.cwd, session=main.session, subagent=name, model=model)
        )
        self.write(self.claudes[-1])

    def switch_models(self):
        (log := self.chance.choice(self.claudes)).model = self.chance.choice((OPUS, SONNET))
        self.write(log)

    def wait_for_a_result(self):
        log = self.chance.choice(self.claudes)
        call = log.request("Write", {"file_path": "late.py", "content": text(5)})
        error = self.chance.choice(("", "PreToolUse hook: the delegation rate is low"))
        self.owed.append(lambda: log.result(call, error))

    def fork(self):
        """The copy is read first, and its original turns up later."""
        parent, call = self.new(), f"call_{self.chance.getrandbits(64):x}z"
        early, late = sorted((self.when(), self.when()))
        self.codexes.append(self.home.codex(late, **self.new(forked_from_id=parent["session"])))
        patch(self.codexes[-1], 11, call_id=call)

        def original():
            self.codexes.append(self.home.codex(early, **parent))
            patch(self.codexes[-1], 11, call_id=call)

        self.owed.append(original)

    def catch_up(self):
        if self.owed:
            self.owed.pop(self.chance.randrange(len(self.owed)))()

    def step(self):
        usual = (self.supervise, self.hand_over, self.run_alone, self.bridge, self.start_a_subagent)
        rare = (self.switch_models, self.wait_for_a_result, self.fork, self.write_a_brief)
        self.chance.choice((*usual, *rare, *[self.go_on] * 5, *[self.catch_up] * 3))()


def derived_rows(ledger):
    views = ("ledger", "spending", "verdicts", "agent_starts", "uncounted_events")
    rows = {view: ledger.store.rows(f"FROM {view} ORDER BY ALL") for view in views}
    rounded = [[round(v, 3) if type(v) is float else v for v in row] for row in rows["spending"]]
    return {**rows, "spending": rounded}


def everything():
    with closing(update(UpdateOptions(usage=True, parallel=False))) as done:
        return {**derived_rows(done.ledger), "figures": snapshot.load()["figures"]}


@pytest.mark.parametrize("seed", range(4))
def test_what_is_kept_is_what_all_the_rows_give(home, monkeypatch, seed):
    monkeypatch.setattr(incremental_table, "MAX_NEW_ROWS", (0, 5)[seed % 2])
    life = Life(home, seed)
    for step in range(24):
        life.step()
        if step == 12 and seed % 2:
            home.run("forget", "--before", str(ago(10).date()), "--yes")
        if step == 16 and seed > 1:
            rule = '[[roles]]\nmodel = "sonnet"\nrole = "supervisor"\n'
            home.configure(f'timezone = "Asia/Kathmandu"\n[count]\nexclude = ["vendor/**"]\n{rule}')
        if step % 4:
            # Usage is not always asked for, so it must catch up with several updates.
            (home.report, everything, partial(refresh, for_watcher=True))[step % 4 - 1]()
            continue
        if step % 8:
            refresh(for_watcher=True)
        kept = everything()
        shutil.copytree(
            home.own, plain := home.path / f"plain-{step}", ignore=shutil.ignore_patterns("ledger*")
        )
        with monkeypatch.context() as elsewhere:
            elsewhere.setenv("DELEGATION_HOME", str(plain))
            assert kept == everything(), step


def test_an_appended_brief_is_priced_as_one(home):
    write(log := home.claude(), 1)
    everything()
    for briefs in (1, 2):
        log.call("Write", {"file_path": "/tmp/brief.md", "content": text(9)})
        write(log, 1)
        with closing(update(UpdateOptions(usage=True))) as done:
            query = "SELECT sum(replies) FROM spending WHERE purpose = 'brief'"
            assert done.ledger.store.value(query) == briefs


def cached_tables(home):
    return {path.name: files.signature(str(path)) for path in home.cache.glob("ledger-*")}


def test_an_append_works_out_only_its_own_day(home, monkeypatch):
    for days in range(1, 30):
        home.work(delegated=3, typed=3, days_ago=days)
    write(log := home.claude(), 1)
    everything()
    before = cached_tables(home)
    # Any more new rows than the appended one would have the cached tables written again.
    monkeypatch.setattr(incremental_table, "MAX_NEW_ROWS", 1)
    write(log, 2)
    assert len(everything()["ledger"]) == 60
    assert len(before) == 3
    assert cached_tables(home) == before


def test_a_new_price_reaches_the_cached_totals(home):
    home.work(delegated=3, typed=3, days_ago=2)
    costs = []
    for price in (1, 2):
        home.configure(f'[prices."claude-*"]\ninput = {price}\noutput = {price}\n')
        costs.append(delegation.savings()["roles"]["supervisor"]["cost"])
    assert costs[0] > 0
    assert costs[1] == pytest.approx(2 * costs[0])


def test_no_question_changes_a_file_or_a_derived_table(home):
    life = Life(home, 0)
    for _ in range(20):
        life.step()
    with closing(update(UpdateOptions(usage=True))) as done:
        ledger, before = done.ledger, (every_byte(home.own), derived_rows(done.ledger))
        selection = ledger.select(Window(None, None, Zone()))
        assert page.details(ledger, selection, "lines").handoffs
        gate_figures.figures(ledger)
        gate_history.past_usage(ledger)
        exports.prepare(ledger, selection, anonymize=True, of_usage=True)
        assert every_byte(home.own) == before[0]
        assert derived_rows(ledger) == before[1]


def test_a_fault_in_publishing_frees_the_history(home, monkeypatch):
    home.work(delegated=5, typed=3)
    with monkeypatch.context() as broken:
        broken.setattr(gate_figures, "figures", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            home.report()
    assert not is_held(str(home.data / "history.lock"))
    assert sides(home.report()) == (5, 3)


@pytest.mark.parametrize("query", ["SELEC 1", "SELECT nothing", "FROM nowhere", "SELECT 'a'::INT"])
def test_an_error_in_our_own_sql_is_not_damage(home, monkeypatch, query):
    home.work(delegated=5, typed=3)
    home.report()
    home.delete_logs()
    before = every_byte(home.data)
    with monkeypatch.context() as broken:
        broken.setitem(schema.READ_AS[2], "typed", query.replace("FROM", "from"))
        with pytest.raises(database.Error):
            update(UpdateOptions(verify=True))
    with monkeypatch.context() as broken:
        broken.setattr(gate_figures, "figures", lambda ledger: ledger.store.rows(query))
        with pytest.raises(database.Error):
            home.report()
    assert every_byte(home.data).keys() == before.keys()
    assert home.json("history")["recovery"] is None
    assert sides(home.report()) == (5, 3)


def test_a_table_that_was_dropped_comes_back_from_the_backup(home):
    home.work(delegated=5, typed=3)
    home.report()
    home.delete_logs()
    with duckdb.connect(home.data / "history.duckdb") as history:
        history.execute("DROP TABLE typed")
    assert sides(home.report()) == (5, 3)


def test_a_review_that_goes_on_to_write_counts_whole(home):
    home.supervise(ago(1, minutes=1))
    (log := home.codex(ago(1))).shell(INLINE)
    assert sides(home.report()) == (0, 0)
    log.at += timedelta(hours=1)
    patch(log, 5)
    assert sides(home.report()) == (7, 0)
