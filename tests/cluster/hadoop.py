"""One machine's HDFS and YARN, from the daemons in Apache's hadoop-client-minicluster jar."""

import os
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.cluster import harness
from tests.cluster.harness import HADOOP, LOOPBACK, SPARK_BIN, TOOLS, run, started

CENTRAL = "https://repo1.maven.org/maven2"
#: YARN's resource manager needs Bouncy Castle, which the first jar leaves out.
ARTIFACTS = [
    ("org/apache/hadoop", "hadoop-client-minicluster", HADOOP),
    *(("org/bouncycastle", f"bc{part}-jdk18on", "1.82") for part in ("prov", "pkix", "util")),
]
JARS = SPARK_BIN.with_name("jars")
ADDRESSES = {
    "hdfs": [
        *("dfs.namenode.rpc-address", "dfs.namenode.http-address"),
        *(f"dfs.datanode.{kind}address" for kind in ("", "ipc.", "http.")),
    ],
    "yarn": [
        *(f"yarn.nodemanager.{kind}address" for kind in ("", "localizer.", "webapp.")),
        *(
            f"yarn.resourcemanager.{kind}address"
            for kind in ("", "scheduler.", "resource-tracker.", "admin.", "webapp.")
        ),
    ],
}
#: Each daemon, and the address at which it shows that it is up.
DAEMONS = {
    "hdfs.server.namenode.NameNode": "dfs.namenode.rpc-address",
    "hdfs.server.datanode.DataNode": "dfs.datanode.ipc.address",
    "yarn.server.resourcemanager.ResourceManager": "yarn.resourcemanager.address",
    "yarn.server.nodemanager.NodeManager": "yarn.nodemanager.address",
}


def configure(folder, ports):
    sites = {
        site: {key: f"{LOOPBACK}:{ports[key]}" for key in keys} for site, keys in ADDRESSES.items()
    }
    sites["core"] = {
        "fs.defaultFS": f"hdfs://{sites['hdfs']['dfs.namenode.rpc-address']}",
        "hadoop.tmp.dir": folder / "data",
    }
    sites["hdfs"] |= {"dfs.replication": 1, "dfs.datanode.hostname": LOOPBACK}
    sites["yarn"] |= {
        "yarn.nodemanager.hostname": LOOPBACK,
        "yarn.nodemanager.log-dirs": folder / "logs",
        "yarn.nodemanager.resource.memory-mb": 65536,
        "yarn.nodemanager.pmem-check-enabled": "false",
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.enable": "false",
        "yarn.nodemanager.env-whitelist": ",".join(harness.environment(SPARK_LOCAL_IP="")),
        "yarn.scheduler.maximum-allocation-mb": 65536,
        "yarn.resourcemanager.scheduler.class": (
            "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler"
        ),
    }
    (folder / "conf").mkdir()
    for site, settings in sites.items():
        lines = (
            f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items()
        )
        (folder / f"conf/{site}-site.xml").write_text(
            f"<configuration>{''.join(lines)}</configuration>"
        )
    return folder / "conf"


@contextmanager
def hadoop(folder):
    (own := TOOLS / "hadoop").mkdir(exist_ok=True)
    for group, name, version in ARTIFACTS:
        if not (jar := own / f"{name}-{version}.jar").exists():
            url = f"{CENTRAL}/{group}/{name}/{version}/{jar.name}"
            Path(urllib.request.urlretrieve(url, f"{jar}.part")[0]).rename(jar)
    ports = {key: harness.free_port() for keys in ADDRESSES.values() for key in keys}
    conf = configure(folder, ports)
    env = harness.spark_environment(HADOOP_CONF_DIR=conf)
    del env["PYSPARK_PYTHON"]
    java = [f"{os.environ['JAVA_HOME']}/bin/java", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    java += ["-Xmx512m", "-cp", f"{conf}:{own}/*:{JARS}/*"]
    run(*java, f"org.apache.hadoop.{next(iter(DAEMONS))}", "-format", env=env)
    with ExitStack() as running:
        for daemon, address in DAEMONS.items():
            log = folder / f"{daemon.rpartition('.')[2]}.log"
            process = started(*java, f"org.apache.hadoop.{daemon}", log=log, env=env, cwd=folder)
            harness.wait_for_port(ports[address], process := running.enter_context(process))

        def files(*arguments):
            return run(*java, "org.apache.hadoop.fs.FsShell", *arguments, env=env)

        yield SimpleNamespace(env=env, files=files, node_manager=process, logs=folder / "logs")
