import os
import shutil
import signal
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import daframe
from daframe import tracking
from daframe.cli import ui
from daframe.sweeps.descriptions import VERDICTS

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
#: Markup of each kind that the interface knows.
HOSTILE = (
    "<b>a</b> <img src=x> **b** _c_ `d` [e](f) ![g](h) ~~i~~ &amp; :smile: @me $1 | #2 me@example.org "
    "http://example.org www.example.org ¨D"
)
needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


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


def gone(processes):
    return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)


def start_ui(lab):
    """The command's process, all its processes once the server answers, and the address that it printed."""
    port = lab.free_port()
    command = lab.start("ui", "--port", str(port))
    lab.wait_for_server(command, port)
    address = next(line.strip() for line in command.stdout if "http://" in line)
    return command, [psutil.Process(command.pid), *psutil.Process(command.pid).children(recursive=True)], address


@contextmanager
def browsing(address):
    """A page that can reach only this server, and fails the test if it tries another."""
    playwright = pytest.importorskip("playwright.sync_api")
    home, foreign = address.partition("#")[0], []

    def is_foreign(url):
        # Through these the server would ask a language model's provider.
        return not url.startswith(home) or "/assistant/providers/" in url

    with playwright.sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1900, "height": 1000}, reduced_motion="reduce")
        page.set_default_timeout(120_000)
        page.route(is_foreign, lambda route: (foreign.append(route.request.url), route.abort()))
        page.goto(address)
        yield page
        browser.close()
    assert foreign == []


def see_report_and_figure(page, run_page, result):
    page.goto(f"{run_page}/artifacts/report.html")
    page.reload()  # The interface keeps the file that it is showing.
    page.frame_locator("iframe").get_by_text(result.texts["verdict/headline"]).first.wait_for()
    for part in next(Path(result.folder).rglob("*.png")).relative_to(result.folder).parts:
        page.get_by_text(part, exact=True).first.click()
    page.wait_for_function("[...document.images].some(i => i.src.startsWith('blob:') && i.naturalWidth > 300)")


def register(page, experiment_page, name):
    page.goto(f"{experiment_page}/models")
    page.get_by_role("link", name="sf", exact=True).first.click()
    page.get_by_role("button", name="Register model").click()
    page.get_by_role("dialog").get_by_role("combobox").click()
    page.get_by_text("Create New Model", exact=True).click()
    page.get_by_placeholder("Input a model name").fill(name)
    with page.expect_response("**/model-versions/create") as created:
        page.get_by_role("dialog").get_by_role("button", name="Register").click()
    assert created.value.ok, created.value.text()


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["Ctrl-C", "SIGTERM", "the server's death"])
def test_no_server_is_left_behind(lab, stop):
    command, family, _ = start_ui(lab)
    listening = [c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"] and len(family) <= 4
    if stop == "Ctrl-C":
        os.killpg(command.pid, signal.SIGINT)
    elif stop == "SIGTERM":
        command.terminate()
    else:
        time.sleep(2)  # The command looks for the server's workers once a second.
        family[0].children()[0].kill()
    assert command.wait(60) == (stop == "the server's death")
    lab.wait_for(lambda: gone(family), 10)
    assert "Traceback" not in command.stdout.read()


@pytest.mark.slow
@needs_chromium
def test_the_printed_address_opens_a_table_from_which_all_can_be_reached(lab):
    Path("new.csv").write_text("0.5,0.1\n")
    lab.plugin("probe", Path("plugins/probe.py").read_text().replace("is cursed", HOSTILE))
    assert lab("-m", *lab.quick, "method.trouble=raise")[0] == 1
    failed = lab.jobs("FAILED")[0].info.run_id
    results = daframe.sweep("method=sf,source_only dataset.angle=10,20 dataset.n=60 n_jobs=1")
    result, parent = results[0], lab.jobs()[0].data.tags["mlflow.parentRunId"]
    address = start_ui(lab)[2]
    experiment_page = address.partition("/runs?")[0]

    with browsing(address) as page:
        row = page.get_by_role("row").filter(has=page.get_by_text("method=sf angle=10", exact=True))
        cells = page.locator(f".ag-row[row-id='{row.first.get_attribute('row-id')}'] .ag-cell")
        cells.filter(has_text="10.0").wait_for()
        shown = {cell.get_attribute("col-id"): cell.inner_text() for cell in cells.all()}
        assert shown["params.`method`"] == "sf" and shown["params.`dataset.angle`"] == "10.0"
        assert shown["tags.`verdict`"] == VERDICTS[result.metrics["verdict/level"]]
        for metric in "accuracy/target", "accuracy/target_estimate":
            assert float(shown[f"metrics.`{metric}`"].rstrip(".")) == pytest.approx(result.metrics[metric], abs=1e-3)
        for each in results:
            colour = tracking.open_store("outputs").client.get_run(each.run_id).data.tags["mlflow.runColor"]
            assert page.locator(f".ag-row input[type=color][value='{colour}' i]").count() == 2

        box = page.get_by_placeholder("metrics.rmse")
        box.fill("params.`dataset.angle` = '20.0'")
        box.press("Enter")
        page.get_by_text("2 matching runs").wait_for()

        page.goto(f"{experiment_page}/runs/{parent}")
        page.get_by_role("cell", name="source_only angle=20", exact=True).wait_for()
        page.goto(f"{experiment_page}/runs/{failed}")
        line = page.locator("p", has_text="RuntimeError: level 0")
        assert line.inner_text() == f"RuntimeError: level 0 {HOSTILE}" and line.locator("*").count() == 0

        run_page = f"{experiment_page}/runs/{result.run_id}"
        page.goto(run_page)
        page.locator("strong", has_text=result.texts["verdict/headline"]).wait_for()
        page.goto(f"{run_page}/model-metrics")
        page.get_by_placeholder("Search metric charts").fill("curve/goodness")
        page.locator(".scatterlayer path.js-line").first.wait_for(state="attached")
        page.goto(f"{run_page}/artifacts/tables/validation.csv")
        page.get_by_role("columnheader", name="selected").wait_for()
        see_report_and_figure(page, run_page, result)
        register(page, experiment_page, "moons")
    assert results[1].run_id in lab.ok("predict", "models:/moons/1", "new.csv")


@pytest.mark.slow
@needs_chromium
def test_a_server_shows_the_table_the_report_and_the_model_too(bare_lab, server):
    Path("new.csv").write_text("0.5,0.1\n")
    out = bare_lab.start("method=sf", "dataset.n=60", "n_jobs=1").communicate(timeout=400)[0]
    (result,) = tracking.load_results()
    assert result.run_id in out
    address = bare_lab.ok("ui").split()[-1]
    experiment_page = address.partition("/runs?")[0]
    with browsing(address) as page:
        page.get_by_role("gridcell", name=VERDICTS[result.metrics["verdict/level"]]).wait_for()
        see_report_and_figure(page, f"{experiment_page}/runs/{result.run_id}", result)
        register(page, experiment_page, "moons")
    assert result.run_id in bare_lab.ok("predict", "models:/moons/1", "new.csv", "--output-dir=elsewhere")
