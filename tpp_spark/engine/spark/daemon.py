"""What starts the Python workers of a local session.

Spark makes them import PySpark from a zip file, which they must compile anew each time. That
takes seconds, and the PySpark that pip installed around the zip is compiled already.
"""

import runpy
import sys
from pathlib import Path


def without_bundled(search_path: list[str]) -> list[str]:
    """Without the archives that lie inside an installed PySpark."""

    def is_bundled(entry: Path) -> bool:
        packages = (folder for folder in entry.parents if (folder / "__init__.py").is_file())
        return any(package.name == "pyspark" for package in packages)

    return [entry for entry in search_path if not is_bundled(Path(entry))]


if __name__ == "__main__":
    sys.path[:] = without_bundled(sys.path)
    runpy.run_module("pyspark.daemon", run_name="__main__")
