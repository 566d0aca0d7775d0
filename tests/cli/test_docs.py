"""The examples in the docs, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import tpp_spark

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def code(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S))


def commands(page):
    lines = (shlex.split(line, comments=True) for line in code(page, "sh").splitlines())
    return [words[1:] for words in lines if words[:1] == ["tpp"]]


def test_the_readme(cli):
    cli("generate", "--out", "events.csv", "--events", 3000)
    for arguments in commands("README.md"):
        cli(*arguments)
    assert pd.read_parquet("out/scores/links")["rank"].max() == 10
    assert pd.read_parquet("out/links/links")["rank"].max() == 10
    names = {"events": tpp_spark.generate(1000)}
    exec(code("README.md", "python"), names)
    assert "reasons" in names["found"].scores


def test_the_api_page(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The JVM has its own working folder.
    exec(
        code("docs/api.md", "python").replace('"links")', f'"{tmp_path}/links")'), {"spark": spark}
    )
    assert list(pd.read_parquet("links").columns) == ["src", "dst", "score", "rank"]


def test_the_tutorial(cli, shared_data):
    shutil.copy(shared_data / "native/CollegeMsg.txt.gz", ".")
    printed = "".join(cli(*arguments).out for arguments in commands("docs/tutorial.md"))
    for figure in re.findall(r"\d+,\d{3}", (ROOT / "docs/tutorial.md").read_text()):
        assert figure in printed
    assert {"via", "reasons"} < set(pd.read_csv("next/links.csv").columns)
    assert pd.read_csv("stars/nodes.csv").score.between(0, 1).all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
