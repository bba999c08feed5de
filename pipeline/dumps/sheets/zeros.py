"""Long ids whose last digits a spreadsheet turned into zeros.

Some ids end in zeros by chance, so no row shows it alone: it takes far too many of them in a table.
"""

from pipeline.dumps.sheets.cells import EXACT_DIGITS, REMEDY
from pipeline.dumps.sheets.header import Cells, Header

SAMPLED_IDS = 50_000
TIMES_CHANCE = 50


class ZeroedIds:
    def __init__(self) -> None:
        self._sample: set[str] = set()

    def watch(self, cells: Cells, header: Header) -> str | None:
        """Why the row is refused, unless that proves to be chance."""
        suspect = None
        for position, name in header.id_columns:
            digits = str(cells[position]).strip() if position < len(cells) else ""
            if len(digits) > EXACT_DIGITS and digits.isascii() and digits.isdigit():
                if len(self._sample) < SAMPLED_IDS:
                    self._sample.add(digits)
                if _ends_in_zeros(digits):
                    suspect = suspect or (
                        f"`{name}` {digits!r}: a spreadsheet seems to have rounded this id, since "
                        f"its digits past the {EXACT_DIGITS}th are zeros; {REMEDY}. If the id is "
                        "right, put an apostrophe before it"
                    )
        return suspect

    def is_chance(self) -> bool:
        zeroed = list(filter(_ends_in_zeros, self._sample))
        # A Snowflake ends in a small counter of 12 bits, and so in zeros more often than others.
        unlikely = sum(int(digits) % 4096 >= 8 for digits in zeroed)
        expected = sum(0.1 ** (len(digits) - EXACT_DIGITS) for digits in self._sample)
        return len(zeroed) < len(self._sample) and unlikely <= TIMES_CHANCE * expected


def _ends_in_zeros(digits: str) -> bool:
    return not digits[EXACT_DIGITS:].strip("0")
