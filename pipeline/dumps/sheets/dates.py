"""Dates such as 03/05/2021, whose order of day and month the rest of their column may show."""

import re

_NUMERIC = re.compile(r"([0-9]{1,2})([/.-])([0-9]{1,2})\2([0-9]{4})\b,?(.*)")
_MONTHS = 12


class DateOrder:
    def __init__(self) -> None:
        self._day_first: set[bool] = set()

    def watch(self, time: object) -> bool:
        """Whether this is such a date, and so must wait for the others."""
        if not (isinstance(time, str) and (date := _NUMERIC.fullmatch(time))):
            return False
        first, second = int(date[1]), int(date[3])
        if (first > _MONTHS) != (second > _MONTHS):
            self._day_first.add(first > _MONTHS)
        return True

    def settled(self, time: object) -> object:
        """With the year first, if the column has shown one order and never the other."""
        if len(self._day_first) != 1 or not (date := _NUMERIC.fullmatch(str(time))):
            return time
        day, month = date.group(1, 3) if True in self._day_first else date.group(3, 1)
        return f"{date[4]}-{month:0>2}-{day:0>2}{date[5]}" if int(month) <= _MONTHS else time
