"""The Spark settings that the commands use. A session of your own may take them too."""

import os

# Defaults in every mode; whatever the user sets or submits wins.
TUNING = {
    # Shuffles move a few large values into a stated number of partitions: nothing to adapt.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    # Over TCP every Python task waits 40 ms for an acknowledgement. Spark 4.1 has this switch.
    "spark.python.unix.domain.socket.enabled": str(os.name == "posix").lower(),
    "spark.python.unix.domain.socket.dir": "/tmp",  # A socket's path must be short.
    # Spark 4 weighs an Arrow batch after every row unless its size is unlimited; rows bound it.
    "spark.sql.execution.arrow.maxBytesPerBatch": str(2**31 - 1),
    "spark.sql.execution.arrow.maxRecordsPerBatch": "2048",
    "spark.shuffle.file.buffer": "256k",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Spark describes each plan for its UI, with those of all the cached inputs.
    "spark.sql.maxPlanStringLength": "4096",
    "spark.sql.ui.explainMode": "simple",
    # Workers reuse the memory of freed arrays; mapping it afresh costs more than filling it.
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(64 << 20),
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    # Shuffle files are deleted only when the driver collects garbage, which it seldom needs to.
    "spark.cleaner.periodicGC.interval": "1min",
    # Spark runs one Python worker per core, so more threads only compete.
    "spark.executorEnv.MKL_NUM_THREADS": "1",
    "spark.executorEnv.OMP_NUM_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
}
