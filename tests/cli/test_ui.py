import os
import shutil
import signal
import socket
from pathlib import Path

import psutil
import pytest

import daframe
from daframe.cli import ui

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def test_the_server_is_small_local_and_contacts_nothing(tmp_path):
    command, env = ui.server("sqlite:///x", tmp_path, 5000)
    assert {"--workers=1", "--host=127.0.0.1"} <= set(command)
    assert (env["MLFLOW_DISABLE_TELEMETRY"], env["MLFLOW_MODEL_CATALOG_URI"]) == ("true", "")
    assert env["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] == "false"
    assert shutil.which("docker", path=env["PATH"]) is None


def test_a_taken_port_or_a_missing_store_gives_a_message(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = lab("ui", "--port", str(taken.getsockname()[1]))
    assert code == 1 and "--port" in err
    assert "no runs in" in lab("ui", "--output-dir", "elsewhere")[2]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_runs_can_be_filtered_and_their_curves_figures_and_tables_seen(lab):
    playwright = pytest.importorskip("playwright.sync_api")
    daframe.sweep([*lab.quick, "dataset.angle=10,20"])
    result = daframe.run(["method=sf", "dataset.n=60", "n_jobs=1"])
    experiment = lab.runs()[0].info.experiment_id
    figure = next(Path(result.folder).rglob("*.png")).relative_to(result.folder)
    port = lab.free_port()
    server = lab.start("ui", "--port", str(port))
    lab.wait_for_server(server, port)
    family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
    listening = [c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"] and len(family) <= 3

    home, foreign = f"http://127.0.0.1:{port}/", []
    with playwright.sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1500, "height": 900}, reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.route(
            lambda url: not url.startswith(home), lambda route: (foreign.append(route.request.url), route.abort())
        )

        page.goto(f"{home}#/experiments/{experiment}/runs?workflowType=machine_learning")
        page.get_by_text("sweep of dataset.angle").wait_for()
        page.get_by_text("method=sf dataset=moons n=60").wait_for()
        box = page.get_by_placeholder("metrics.rmse")
        box.fill("params.`dataset.angle` = '20.0'")
        box.press("Enter")
        page.get_by_text("method=sf dataset=moons n=60").wait_for(state="hidden")
        page.get_by_text("2 matching runs").wait_for()  # The job and its parent.

        run = f"{home}#/experiments/{experiment}/runs/{result.run_id}"
        page.goto(f"{run}/model-metrics")
        page.get_by_placeholder("Search metric charts").fill("curve/goodness")
        page.locator(".scatterlayer path.js-line").first.wait_for(state="attached")
        page.goto(f"{run}/artifacts/tables/validation.csv")
        page.get_by_role("columnheader", name="selected").wait_for()
        for part in figure.parts:
            page.get_by_text(part, exact=True).first.click()
        page.wait_for_function("[...document.images].some(i => i.src.startsWith('blob:') && i.naturalWidth > 300)")
        browser.close()
    assert foreign == []

    os.kill(server.pid, signal.SIGTERM)
    server.wait(60)
    lab.wait_for(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 60)
