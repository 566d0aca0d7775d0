"""What becomes of a row."""

from enum import IntEnum


class Status(IntEnum):
    """A row's fate. The first four are events, by the Unix unit that their time's size suggests."""

    EVENT = 0
    EVENT_MS = 1
    EVENT_US = 2
    EVENT_NS = 3
    SELF_LOOP = 4
    COMMENT = 5
    #: Starts like a comment, yet reads as an event.
    MARKED = 6
    RAGGED = 7
    NO_ID = 8
    UNDECODABLE = 9
    NOT_INTEGER = 10
    INEXACT_ID = 11
    BAD_TIME = 12
    BAD_WEIGHT = 13


EVENTS = (Status.EVENT, Status.EVENT_MS, Status.EVENT_US, Status.EVENT_NS)

#: For each kind of bad row, what is wrong with it and the option that may help.
FAULTS = {
    **dict.fromkeys(EVENTS, ("a time in another unit than the rest", "`time_unit`")),
    Status.RAGGED: ("the wrong number of fields or broken JSON", "`delimiter`, `multiline`"),
    Status.UNDECODABLE: ("an id that is not UTF-8", "`encoding='latin-1'`"),
    Status.NOT_INTEGER: ("an id that is not a plain 64-bit integer", "`id_type='string'`"),
    Status.INEXACT_ID: ("a floating-point id that is fractional or too large to be exact", ""),
    Status.BAD_TIME: ("a missing or unreadable time", "`time_format`, `time_unit`"),
    Status.BAD_WEIGHT: ("a weight that is missing, or no plain number like -1234.5", "`columns`"),
}
