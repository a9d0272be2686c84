"""The report in Chromium."""

import json
import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import overtone as ot
from overtone.cli import main
from overtone.report import evaluate, write_report

pytestmark = pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")

HOSTILE = "</title></svg></pre>\"'><script>document.title=1</script><img src=x>&amp;" + "W" * 80

LAYOUT = """
const all = selector => [...document.querySelectorAll(selector)];
const box = element => element.getBoundingClientRect();
const page = document.documentElement;
const touch = (a, b) => b && a.left < b.right && b.left < a.right;
return {
  overflow: page.scrollWidth - page.clientWidth,
  plots: all('.plot').map(plot => [box(plot).width, box(plot).height]),
  blank: all('.plot').filter(plot =>
    ![...plot.querySelectorAll('circle, polyline')].some(mark => box(mark).width > 0)).length,
  cut: all('text').filter(t => box(t).left < 0 || box(t).right > page.clientWidth).length,
  crowded: all('.grid').filter(grid => [...grid.querySelectorAll('text.x')].map(box)
    .some((label, i, labels) => touch(label, labels[i + 1]))).length,
};
"""


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if driver is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, Service(driver)) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def pages(tmp_path_factory, tecator):
    folder = tmp_path_factory.mktemp("reports")
    X, y, rng = tecator.X, tecator.reference("fat"), np.random.default_rng(0)
    assert main(["demo", "--out", str(folder)]) == 0
    ids = [f"{HOSTILE}{row}" for row in range(60)]
    text = dict.fromkeys(("target", "axis_unit", "signal"), HOSTILE)
    slipped = np.r_[y[0] * 10, y[1:60]]
    model = ot.calibrate(X[:60], slipped, tecator.wavelengths, ids[:12] * 5, ids=ids, **text)
    write_report(
        folder / "hostile.html",
        model,
        test=evaluate(model, X[60:120], y[60:120], ids=ids),
        command=[HOSTILE],
        checksums={f"{HOSTILE}\udcff": HOSTILE},
        notes=[HOSTILE],
        unit=HOSTILE,
        credit=HOSTILE,
    )
    wide = rng.normal(size=(12, 30_000))
    write_report(folder / "wide.html", ot.calibrate(wide, rng.normal(size=12) * 1e-20, folds=3))
    write_report(folder / "offset.html", ot.calibrate(X[:40], y[:40] * 1e25 + 1e30))
    write_report(folder / "constant.html", ot.calibrate(X[:8, :1], np.ones(8)))
    return folder


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", ["fat", "hostile", "wide", "offset", "constant"])
def test_page_is_quiet_and_fits(browser, pages, name, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get_log("performance")
    url = (pages / f"{name}.html").as_uri()
    browser.get(url)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert [r["request"]["url"] for r in sent if r["documentURL"] == url] == [url]
    assert browser.get_log("browser") == []
    layout = browser.execute_script(LAYOUT)
    plots = layout.pop("plots")
    assert len(plots) >= 6
    assert all(across > 180 and down > 100 for across, down in plots)
    assert layout == {"overflow": 0, "blank": 0, "cut": 0, "crowded": 0}
    assert (pages / f"{name}.html").stat().st_size < 300_000


def test_hostile_text_is_only_text(browser, pages):
    browser.get((pages / "hostile.html").as_uri())
    assert browser.title == f"Calibration of {HOSTILE}"
    assert browser.find_elements("css selector", "script, img") == []
    for place in ("h1", "li:last-child", "circle > title", ".suspects tbody th", "dl", "footer"):
        assert HOSTILE in browser.find_element("css selector", place).get_property("textContent")
