"""The manual's examples run. Blocks fenced as console need long or outside data, and do not."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import raterlab

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text())


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_examples_on_a_page_run(page, command, tmp_path):
    """A block with a file name after its language is saved under that name, not run."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = ""
    for language, name, text in blocks(page):
        if name:
            (tmp_path / name).write_text(text)
        elif language == "python":
            script += text
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("raterlab "):
                    command(*shlex.split(line, comments=True)[1:])
    done = subprocess.run(
        [sys.executable, "-"], input=script, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_public_name_exists_and_is_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in raterlab.__all__:
        assert getattr(raterlab, name).__doc__
        assert re.search(rf"`{name}[`(]", manual), name
