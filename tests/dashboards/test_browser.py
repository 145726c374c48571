"""The pages, in real Chromium."""

import re
import shutil
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import raterlab
from raterlab.experiments.registry import STUDIES
from tests.dashboards import awkward
from tests.harness import toy

pytestmark = pytest.mark.slow

QUIET = ["background-networking", "component-update", "sync", "quic"]
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in QUIET]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1600, "height": 1000}) as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def open_report(page, folder):
    """Every chart must have marks, without an error, a dialogue or a request for anything else."""
    address, trouble = (folder / "report.html").as_uri(), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url != address and trouble.append(request.url))
    page.goto(address)
    page.wait_for_selector("body[data-drawn]")
    charts = page.locator(".chart").count()
    assert page.locator(".chart:has(.role-mark path)").count() == charts > 2
    assert len(list(folder.glob("figures/*.pdf"))) == charts
    return trouble


@pytest.mark.parametrize("study", STUDIES)
def test_each_study_s_report_draws_offline(page, tmp_path, caplog, study):
    tables = raterlab.run(study, replicates=2, workers=0, out=tmp_path, publish=False)
    assert open_report(page, tables.folder) == []
    assert "left out of the report" not in caplog.text
    assert page.locator(".findings li").all_inner_texts() == list(tables.sentences)
    expect(page.get_by_role("heading", name="A closer look")).to_be_visible()


def test_names_show_as_typed_and_the_legend_filters(page, tmp_path):
    trouble = open_report(page, toy.run(tmp_path, awkward.STUDY, report=True).folder)
    assert page.title() == f"{awkward.STUDY.name} (default)"
    chart = page.locator(".chart").first
    labels = chart.locator(".role-legend-label text")
    assert labels.all_text_contents() == awkward.METHODS
    assert all(f"name: {level}" in chart.text_content() for level in awkward.LEVELS)
    labels.first.click(force=True)
    dots = chart.locator(".mark-symbol.role-mark").last.locator("path[opacity='1']")
    expect(dots).to_have_count(4)
    dots.last.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(awkward.SCRIPT)
    expect(page.get_by_text("ValueError: <img src=x onerror=alert(2)>").first).to_be_visible()
    assert trouble == []


def test_mlflow_lists_a_sweep_draws_its_curves_and_opens_its_report(page, tmp_path):
    toy.run(tmp_path)
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    command = [sys.executable, "-m", "raterlab", "ui", f"--out={tmp_path}", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            page.goto(ui.stdout.readline().removeprefix("toy: "))
            family = psutil.Process(ui.pid).children(recursive=True)
            sockets = [socket for process in family for socket in process.net_connections()]
            assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
            expect(page.locator(".scatterlayer path.js-line").nth(1)).to_be_attached()
            page.get_by_role("link", name="toy-default-1").first.click()
            page.get_by_role("tab", name="Artifacts").click()
            page.get_by_text("report.html").first.click()
            report = page.frame_locator("iframe[src^='blob:']")
            expect(report.locator(".chart .role-mark path").first).to_be_attached()
        finally:
            ui.kill()
    psutil.wait_procs(family, timeout=30)
    assert not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
