"""What a column is for, told from its header and its cells: names, row numbers or amounts."""

import re
from itertools import pairwise

from oddsmith.tables.cells import fold
from oddsmith.tables.table import Table

_NAME = re.compile(r"(.* )?(name|title)|item|card|unit|weapon|spell|monster|character|nom|nombre")
_IDENTITY = re.compile(
    r"(.* )?(id|index|idx|uid|guid|code|no|nr|#)|number|num|row|line|key|version"
)
_SORT_KEY = re.compile(r"(.* )?(sort|sorting|order|seq|sequence)( (key|order|value))?")
_RANK = re.compile(r"\b(level|lvl|lv|tier|rank|era|stage|age)\b")
_SURE_RUN = 8  # So many rows that count 1, 2, 3, … are no accident.


def words_of(header: str) -> str:
    """`item id` for `ItemID`, `item_id` and `*Item Id.`."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[*.]", " ", header))


def name_column(table: Table) -> str:
    """The column called name, or else the first of words that tells the items apart."""

    def score(header: str) -> tuple[bool, ...]:
        texts = table.texts(header)
        given, words = [text for text in texts if text], words_of(header)
        is_wordy = sum(text[:1].isalpha() for text in given) > len(given) / 2
        is_distinct = len(set(given)) > 0.9 * len(given)
        is_whole = len(given) == len(texts)
        is_amount = all(re.fullmatch(r"[-+]?[\d.,]+%?", text) for text in given)
        return (
            words == "name" and bool(given),
            is_wordy and is_distinct and is_whole and bool(_NAME.fullmatch(words)),
            is_whole,
            not is_amount or header == table.headers[0] or only_numbers_the_rows(table, header),
            is_distinct,
            is_wordy,
            not _IDENTITY.fullmatch(words),
        )

    return max(
        (each for each in table.headers if each not in table.repeated),
        key=score,
        default=table.headers[0],
    )


def only_numbers_the_rows(table: Table, header: str) -> bool:
    """Whether it is an id, a row number or a sort key, which says nothing of an item's worth."""
    words, texts = words_of(header), table.texts(header)
    if _IDENTITY.fullmatch(words) or _SORT_KEY.fullmatch(words):
        return True
    if _RANK.search(words) or not all(re.fullmatch(r"\d{1,15}", text) for text in texts):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(texts)}
    if header == table.headers[0]:
        return min(steps, default=0) == 1
    return steps == {1} and int(texts[0]) <= 1 and len(texts) >= _SURE_RUN
