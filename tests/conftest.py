import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from tpp_spark.cli.main import main
from tpp_spark.engine.placement import Placement
from tpp_spark.engine.spark.graphframes import GraphFramesMissing
from tpp_spark.engine.spark.session import start_session

# For example sc://127.0.0.1:15002, to run the suite through Spark Connect.
MASTER = os.environ.get("TPP_TEST_MASTER", "local[2]")
ON_CONNECT = MASTER.startswith("sc://")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    scratch = str(tmp_path_factory.mktemp("spark"))
    conf = {} if ON_CONNECT else {"spark.driver.memory": "3g", "spark.local.dir": scratch}
    session = start_session(
        "tests",
        master=MASTER,
        conf=conf | {"spark.sql.shuffle.partitions": "2"},
        with_graphframes=True,
        small_data=True,
    )
    yield session
    session.stop()


@pytest.fixture(scope="session", params=["in-process", "spark"])
def session(request):
    """Runs a test on both engines: it is None, and then the Spark session."""
    return request.getfixturevalue("spark") if request.param == "spark" else None


@pytest.fixture(scope="session")
def engine(session):
    return Placement("spark" if session else "in-process", session=session).engine


@pytest.fixture
def remote(spark, tmp_path):
    """A URI of tmp_path that is not local, so that it takes the way of S3 or HDFS."""
    store = f"store{abs(hash(tmp_path))}"
    spark.conf.set(f"fs.viewfs.mounttable.{store}.link./data", tmp_path.as_uri())
    return f"viewfs://{store}/data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real networks, which are not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real networks are not on this machine")
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in this process and in a fresh folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return SimpleNamespace(out=printed.out, err=printed.err)

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        on_spark = (
            getattr(item, "callspec", None) and item.callspec.params.get("session") == "spark"
        )
        if on_spark or "spark" in item.fixturenames:
            item.add_marker("spark")
        # One process runs the only JVM, while the other gets on with the rest.
        group = "spark" if item.get_closest_marker("spark") else item.module.__name__
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_runtest_setup(item):
    if ON_CONNECT and item.get_closest_marker("classic"):
        pytest.skip("needs the JVM or the SparkContext, which Connect doesn't expose")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except GraphFramesMissing as missing:
        if ON_CONNECT:
            pytest.skip(str(missing))
        raise
