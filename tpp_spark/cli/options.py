"""The arguments and options that several commands share."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from typer import Argument, Option

Events = Annotated[
    str,
    Argument(
        metavar="EVENTS",
        help="A file, folder, glob or URI of delimited text, Parquet or JSON Lines, or table:NAME.",
    ),
]
Task = Annotated[
    Literal["links", "prominence"],
    Argument(
        metavar="links|prominence", help="Predict new links, or which newcomers become prominent."
    ),
]
OutFolder = Annotated[str, Option(metavar="DIR", help="The folder for the result.")]
AsOf = Annotated[
    str | None,
    Option(
        metavar="T",
        help="Use only events before this ISO date or timestamp, or number on the log's own axis. "
        "By default, the latest time that the log allows.",
    ),
]
Window = Annotated[
    str | None, Option(metavar="D", help="Use only the events of this last stretch, such as 6mo.")
]
Directed = Annotated[
    bool, Option(help="The first id column holds the sender: count the 16 directed triads.")
]
Verify = Annotated[bool, Option(help="Recount with a GraphFrames motif join, which is slow.")]
Methods = Annotated[
    str | None,
    Option(metavar="A,B", help="Method names, or all. By default, all but hplp and baseline."),
]
Method = Annotated[str, Option(metavar="NAME", help="The method to train.")]
TopK = Annotated[
    int | None,
    Option(
        metavar="K",
        min=1,
        help="How many partners each node gets (by default, 10), or how many newcomers are listed "
        "(by default, all).",
    ),
]
Nodes = Annotated[
    str | None, Option(metavar="FILE", help="Score only these nodes, one id per line.")
]
Exclude = Annotated[
    str | None, Option(metavar="FILE", help="A table of src, dst: pairs that no list may hold.")
]
Attributes = Annotated[
    str | None,
    Option(metavar="FILE", help="A table of id, perhaps time, and numbers or categories per node."),
]
OtherNetwork = Annotated[
    bool, Option(help="The model was trained on another network: adapt its scales to this one.")
]
Explain = Annotated[
    bool, Option(help="Add common neighbours, why a pair was a candidate, and what counted most.")
]
Format = Annotated[
    Literal["parquet", "csv"],
    Option(
        "--format",
        metavar="parquet|csv",
        help="Write each table as a Parquet folder or as one CSV file.",
    ),
]
Overwrite = Annotated[bool, Option(help="Compute afresh and replace an earlier result.")]


class RunOptions(BaseModel):
    """The options of every command."""

    engine: Literal["in-process", "spark"] | None = Field(
        default=None,
        description="By default, local files that fit in memory run in this process, without "
        "Java, and all else on Spark.",
    )
    threads: int | None = Field(
        default=None, ge=1, le=4096, description="How many of this machine's cores to use."
    )
    master: str | None = Field(
        default=None,
        description="Run on Spark: local[4], spark://..., yarn, or sc://... for Connect.",
    )
    conf: list[str] = Field(default=[], description="A Spark setting as key=value; repeatable.")
    blocks: int | None = Field(
        default=None,
        ge=1,
        description="Split the nodes into this many blocks. It changes speed and memory only.",
    )
    status_file: str | None = Field(
        default=None, description="Also write the exit status to this URI, for `tpp status`."
    )
    seed: int = Field(default=0, ge=0, description="The seed of whatever is sampled.")
