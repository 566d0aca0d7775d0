"""Where work runs: in this process or on Spark. Nothing else in the package knows which."""
