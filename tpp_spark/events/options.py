"""The options that settle what an event file leaves open."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    """How to read a log. An option left unset is worked out from the data, or asked for."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: str | None = Field(
        default=None,
        description="The columns' roles: src=from,dst=to,time=sent by name, time,src,dst by "
        "position (_ skips one), or group=paper,member=author,time=date for a membership table. "
        "weight=amount adds a weight.",
    )
    time_unit: Literal["s", "ms", "us", "ns", "years", "serial", "steps"] | None = Field(
        default=None,
        description="What numeric times count: Unix s, ms, us or ns, years, a spreadsheet's serial "
        "days, or plain steps.",
    )
    time_from_name: bool = Field(
        default=False, description="Take the time from each file's name, as in 2024-01.csv."
    )
    time_format: str | None = Field(
        default=None,
        description="How dates are written, such as '%d/%m/%Y %H:%M' or 'dd/MM/yyyy HH:mm'.",
    )
    id_type: Literal["integer", "string"] | None = Field(
        default=None,
        description="Pin the type of ids. In text they are otherwise integers if all of them are.",
    )
    separator: str | None = Field(
        default=None,
        min_length=1,
        description="The separator between ids in one cell, such as ';'. 'none' keeps cells whole.",
    )
    missing: str | None = Field(
        default=None, description="The ids that stand for no node, such as NA,unknown; or 'none'."
    )
    skip_bad_rows: bool = Field(
        default=False,
        description="Skip rows that cannot be read, and count them in the manifest.",
    )
    sides: Literal["one", "two"] | None = Field(
        default=None,
        description="Whether both id columns name one kind of node, or two (users and items).",
    )
    max_group_size: int = Field(
        default=1000,
        ge=2,
        description="The most members that a group of a membership table may have.",
    )
    skip_large_groups: bool = Field(
        default=False,
        description="Leave out groups above --max-group-size, and count them in the manifest.",
    )
    delimiter: str | None = Field(
        default=None,
        description="What separates fields in text, such as ';', '::', 'tab' or 'space'.",
    )
    header: Literal["yes", "no"] | None = Field(
        default=None,
        description="Whether the first row of text names the columns.",
    )
    comments: Literal["yes", "no"] | None = Field(
        default=None,
        description="Whether lines that start with # or % are comments, or may be events.",
    )
    multiline: bool = Field(
        default=False,
        description="Quoted fields hold line breaks. Each file is then read by a single task.",
    )
    encoding: Literal["utf-8", "utf-16", "latin-1"] | None = Field(
        default=None,
        description="The encoding of text: UTF-8 unless a byte-order mark says UTF-16.",
    )
