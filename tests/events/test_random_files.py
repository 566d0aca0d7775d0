"""A random log in a random form reads back the same, and damage never ends in a traceback."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from tpp_spark.errors import InputError

IDS = [int, "u{}".format, "p{}@example.org".format, "Zoë {} Ng".format]
NAMES = [
    ("src", "dst", "time"),
    ("From", "To", "Date"),
    ("actor", "recipient", "DateTime"),
    ("SOURCE_BOARD", "TARGET_BOARD", "created_at"),
]
DATES = [
    datetime.isoformat,
    lambda moment: int(moment.timestamp()),
    *(
        f"{{:{form}}}".format
        for form in ("%a, %d %b %Y %H:%M:%S +0000 (UTC)", "%d-%b-%y %I.%M.%S %p", "%d.%m.%Y %H:%M")
    ),
]


def random_file(seed):
    """Its bytes, and its events."""
    draw = random.Random(seed)
    name, date, names = draw.choice(IDS), draw.choice(DATES), draw.choice(NAMES)
    start, by_sender = datetime(2024, 1, 1, tzinfo=UTC), defaultdict(list)
    for _ in range(60):
        u, v = map(name, draw.sample(range(12), 2))
        by_sender[u, start + timedelta(days=draw.randrange(5) * 7, minutes=61)].append(v)
    events = [(u, v, f"{t:%FT%TZ}") for (u, t), others in by_sender.items() for v in others]
    is_json = draw.random() < 0.25
    if is_json or "@" in str(name(0)):
        join = list if is_json else draw.choice([", ", ";"]).join
        table = [[u, join(others), date(t)] for (u, t), others in by_sender.items()]
    else:
        table = [[u, v, date(t)] for (u, t), others in by_sender.items() for v in others]
    table.insert(9, [name(1), None if is_json else draw.choice(["", "NA", "\\N"]), date(start)])
    order, text = draw.sample(range(3), 3), io.StringIO()
    if is_json:
        text.writelines(json.dumps({names[at]: row[at] for at in order}) + "\n" for row in table)
    else:
        csv.writer(
            text,
            delimiter=draw.choice(",;\t|"),
            lineterminator=draw.choice(["\n", "\r\n"]),
            quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows([row[at] for at in order] for row in [names, *table])
    content = text.getvalue().encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return draw.choice([bytes] * 5 + [gzip.compress, bz2.compress, lzma.compress])(content), events


@pytest.mark.parametrize("seed", range(60))
def test_a_random_form_reads_back_the_same(read, rows, seed):
    content, events = random_file(seed)
    log = read(content)
    assert (rows(log), log.missing_ends) == (sorted(events), 1)


@pytest.mark.parametrize("seed", range(150))
def test_a_damaged_file_is_read_or_refused(read, rows, seed):
    draw, content = random.Random(seed), bytearray(random_file(seed)[0])
    for _ in range(draw.randint(1, 6)):
        at = int(len(content) * draw.random() ** 3)
        noise = bytes(draw.choices(b'\0\n\r\t ",;|\\[]{}#%-.:09\xc3\xff', k=draw.randrange(4)))
        content[at : at + draw.choice([0, 1, 1, 20, len(content)])] = noise
    with suppress(InputError):
        log = read(bytes(content), skip_bad_rows=draw.random() < 0.5)
        assert len(rows(log)) == log.count > 0
