"""Calendar days in the user's time zone."""

import os
import time
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

from delegation.errors import UsageError

DAY_MS = 86_400_000
EPOCH, _FIRST_DAY, _LAST_DAY = date(1970, 1, 1), date(1970, 1, 3), date(2200, 1, 1)
LAST_MOMENT = (_LAST_DAY - EPOCH).days * DAY_MS


class Zone:
    def __init__(self, name: str = "") -> None:
        """Look up a zone by its name, or with no name take the system's."""
        self._info = _named_zone(name) if name else None
        self.name = name or _system_zone_name()

    def moment(self, seconds: float) -> datetime:
        moment = datetime.fromtimestamp(seconds, self._info)
        return moment if self._info else moment.astimezone()

    def day_of(self, milliseconds: int) -> date:
        return self.moment(milliseconds / 1000).date()

    def today(self) -> date:
        return self.moment(time.time()).date()

    def start(self, day: date) -> int:
        """Return when the day begins, in milliseconds."""
        day = min(max(day, _FIRST_DAY), _LAST_DAY)
        return int(datetime(day.year, day.month, day.day, tzinfo=self._info).timestamp()) * 1000

    def end(self, day: date) -> int:
        return self.start(min(day, _LAST_DAY) + timedelta(days=1))

    def day_around(self, seconds: float) -> tuple[float, float]:
        """Return the start and the end of that moment's day, in seconds."""
        day = self.moment(seconds).date()
        return self.start(day) / 1000, self.end(day) / 1000

    def day_sql(self, days: Iterable[date]) -> str:
        """Return the SQL for the date of a `ts` on one of these days, across changes of clocks."""
        runs = [(rule, max(run)) for rule, run in groupby(sorted(days), self._day_number_sql)]
        *earlier, (latest, _) = runs or [("0", EPOCH)]
        cases = "".join(f"WHEN ts < {self.end(last)} THEN {rule} " for rule, last in earlier)
        number = f"CASE {cases}ELSE {latest} END" if cases else latest
        return f"DATE '{EPOCH}' + ({number})::INTEGER"

    def _day_number_sql(self, day: date) -> str:
        number, starts = (day - EPOCH).days, self.start(day)
        has_24_hours = self.end(day) - starts == DAY_MS
        return f"(ts + {number * DAY_MS - starts}) // {DAY_MS}" if has_24_hours else str(number)

    def timestamp(self, seconds: float) -> str:
        return self.moment(seconds).isoformat(timespec="seconds")


def _named_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise UsageError(
            f"unknown time zone {name!r}; use an IANA name such as Asia/Tokyo"
        ) from None


def _system_zone_name() -> str:
    chosen = os.environ.get("TZ", "").lstrip(":") or "/etc/localtime"
    if not os.path.isabs(chosen) and "TZ" in os.environ:
        return chosen
    _, found, name = os.path.realpath(chosen).partition("zoneinfo/")
    return name.replace("Etc/UTC", "UTC") if found else time.tzname[0]


class Window(NamedTuple):
    """A span of days. Both ends are inclusive, and None leaves an end open."""

    since: date | None
    until: date | None
    zone: Zone

    @classmethod
    def of(
        cls,
        zone: Zone,
        days: int | None = None,
        since: date | None = None,
        until: date | None = None,
        all_time: bool = False,
    ) -> Window:
        if all_time and (days or since or until):
            raise UsageError("--all cannot be combined with --days, --since or --until")
        if days and since:
            raise UsageError("--days cannot be combined with --since; use --until to end a window")
        if since and until and since > until:
            raise UsageError(f"--since {since} is after --until {until}")
        if all_time or since or (until and not days):
            return cls(since, until, zone)
        until = until or zone.today()
        return cls(date.fromordinal(max(1, until.toordinal() - (days or 7) + 1)), until, zone)

    @property
    def starts(self) -> int:
        return self.zone.start(self.since) if self.since else 0

    @property
    def ends(self) -> int:
        return self.zone.end(self.until or _LAST_DAY)

    def sql(self) -> str:
        return f"(ts >= {self.starts} AND ts < {self.ends})"
