"""`tpp status` for spark-submit, with the same arguments."""

import sys

from tpp_spark.cli.main import main

if __name__ == "__main__":
    main(["status", *sys.argv[1:]])
