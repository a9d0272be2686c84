"""What the report says, read from its HTML."""

import html
import re
import shlex
from unittest.mock import Mock

import numpy as np
import pytest

import overtone as ot
from overtone.report import evaluate, write_report
from overtone.report._axes import linear
from overtone.report._chart import envelope, spread_out
from overtone.report._wording import number

pytestmark = pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")


@pytest.fixture(scope="module")
def meat(tecator):
    return tecator.X[:, ::4], tecator.reference("fat")


@pytest.fixture(scope="module")
def model(meat):
    return ot.calibrate(meat[0][:100], meat[1][:100], random_state=3, folds=5, repeats=2)


@pytest.fixture
def report(tmp_path):
    def report(calibration, **options):
        write_report(tmp_path / "report.html", calibration, **options)
        page = (tmp_path / "report.html").read_text("utf-8")
        assert not re.search(r"\b(nan|inf|None)\b(?! was)", page)
        places = re.findall(r' c[xy]="(.*?)%"', page)
        assert all(0 <= float(place) <= 100 for place in places)
        return page

    return report


def cells(page, name):
    row = re.search(rf'<th scope="row">(?:<span>)?{name}.*?</tr>', page)[0]
    return re.findall("<td>(.*?)</td>", row)


def test_figures_are_those_of_the_api(report, model, meat):
    X, y = meat[0][172:], meat[1][172:]
    page = report(model, test=(X, y))
    result = model.assess(X)
    pairs = (model.reference, model.held_out), (model.reference, model.plain_held_out)
    columns = [ot.prediction_statistics(*pair) for pair in (*pairs, (y, result.value))]
    for name in ("RMSEP", "SEP", "Bias", "Slope", "R²", "RPD"):
        expected = [getattr(column, name.lower().replace("²", "2")) for column in columns]
        assert [float(cell) for cell in cells(page, name)] == pytest.approx(expected, rel=5e-3)
    assert cells(page, "Within")[2] == f"{((result.lower <= y) & (y <= result.upper)).sum()} of 43"
    assert cells(page, "Outside")[2] == f"{(~result.in_domain).sum()} of 43"
    headline = [float(text) for text in re.findall("<strong>(.*?)</strong>", page)[:3]]
    errors = [model.expected_rmse, model.plain_rmse, model.mean_rmse]
    assert headline == pytest.approx(errors, rel=5e-3)
    assert f"T² above {number(result.t2_limit)} or Q above {number(result.q_limit)}" in page
    assert "first of 2 repeats" in page


def test_a_loaded_model_gives_the_same_page(report, model, tmp_path):
    model.save(tmp_path / "model.ovt")
    assert report(ot.load(tmp_path / "model.ovt")) == report(model)


def test_the_python_call_reproduces_the_model(report, model, meat):
    call = html.unescape(re.search("<pre>(.*?)</pre>", report(model))[1])
    again = eval(call, {"overtone": ot, "X": meat[0][:100], "y": meat[1][:100]})
    assert again.expected_rmse == model.expected_rmse


def test_the_command_survives_a_shell(report, model):
    command = ["overtone", "calibrate", "it's $HOME.csv", "--target", "a <b>; c"]
    page = report(model, command=command, checksums={"a.csv": "12ab"})
    assert shlex.split(html.unescape(re.search("<pre>(.*?)</pre>", page)[1])) == command
    assert "SHA-256 12ab" in page


def test_copies_in_the_test_set_are_counted_and_set_aside(report, model, meat):
    X, y = meat[0][:100], meat[1][:100]
    mixed = np.vstack([X[:4], X[4:10] + 1e-3])
    test = evaluate(model, mixed, y[:10], calibration_spectra=X)
    assert test.without_copies == ot.prediction_statistics(y[4:10], model.predict(mixed[4:]))
    assert "4 of the 10 test spectra are exact copies" in report(model, test=test)
    assert "shows nothing" in report(model, test=evaluate(model, X, y, calibration_spectra=X))


def test_a_failed_test_is_a_warning(report, model, meat):
    X, y = meat[0][172:], meat[1][172:]
    assert "well above the expected" in report(model, test=(X, y + 20))
    assert "well above the expected" not in report(model, test=(X, y))


def test_noise_a_weak_relation_and_a_constant(report, meat):
    X, noise = meat[0][:100], np.random.default_rng(0).normal(size=100)
    page = report(ot.calibrate(X, noise))
    assert "cannot predict the response</h1>" in page
    assert "Do not use" in page
    assert "Plain PLS, 0 components" in page or "best recipe, 0 components" in page
    assert "only roughly</h1>" in report(ot.calibrate(X, meat[1][:100] + 12 * noise))
    page = report(ot.calibrate(X, np.full(100, 0.1)))
    assert "nothing to predict" in page
    assert cells(page, "R²") == ["n/a", "n/a"]


@pytest.mark.parametrize("scale", [1e-30, 1e-4, 1e6, 1e30])
def test_any_units(report, meat, scale):
    model = ot.calibrate(meat[0][:40] / scale, meat[1][:40] * scale)
    page = report(model)
    assert float(cells(page, "RMSEP")[0]) == pytest.approx(model.expected_rmse, rel=5e-3, abs=0)
    assert max(map(len, re.findall("<text.*?>(.*?)</text>", page))) <= 7


def test_eight_samples_of_one_channel_and_one_test_sample(report, meat):
    X, y = meat[0][:, :1], meat[1]
    page = report(ot.calibrate(X[:8], y[:8], [850]), test=(X[9:10], y[9:10]))
    assert "the error estimate is rough" in page
    assert page.count("<title>sample 8 (row 8)") == 3
    assert cells(page, "SEP")[2] == "n/a"


def test_a_descending_axis_stays_as_given(report, meat):
    page = report(ot.calibrate(meat[0][:40], meat[1][:40], np.linspace(3600, 200, 25)))
    chart = page.partition("Coefficients over")[2].partition("<rect")[0]
    ticks = sorted(
        (float(x), int(label))
        for x, label in re.findall(r'x="([\d.]+)%" y="100%" class="x">(\d+)', chart)
    )
    assert [label for _, label in ticks] == list(range(3500, 0, -500))


def test_residuals_by_group(report, meat):
    model = ot.calibrate(meat[0][:40], meat[1][:40], groups=np.repeat(list("dcba"), 10))
    bias = (model.held_out - model.reference)[10:20].mean()
    assert f"group c: bias {number(bias)}" in report(model)


def test_many_samples_are_thinned_but_a_suspect_stays(report):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 3))
    y = X.sum(axis=1) + rng.normal(0, 0.1, len(X))
    y[31_000] += 3
    page = report(ot.calibrate(X, y, groups=np.arange(len(X)) // 2, folds=3))
    assert len(page) < 2_000_000
    assert page.count("<title>sample 31001 ") == 4


def test_thinning_keeps_extremes():
    x, y = np.random.default_rng(0).normal(50, 5, (2, 30_000))
    x[777], y[777] = 62, 30
    assert {777, x.argmin(), x.argmax(), y.argmin(), y.argmax()} <= set(spread_out(x, y))
    y[12_345:12_347] = 90, 10
    assert {0, 777, 12_345, 12_346, 29_999} <= set(envelope(y))
    assert max(len(spread_out(x, y)), len(envelope(y))) < 2000


@pytest.mark.parametrize("values", [[0], [3], [0, 1], [-7, 0], [1e9, 1e9 + 1], [2e-40, 9e-40]])
def test_axis_labels_tell_the_values(values):
    axis = linear("", values)
    assert len(axis.ticks) >= 2
    power = re.search("×10(.*)[)]", axis.title)
    unit = (
        10.0 ** int(power[1].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))) if power else 1
    )
    for value, label in axis.ticks:
        assert float(label.replace("−", "-")) * unit == pytest.approx(value, rel=1e-13, abs=0)


def test_a_failed_write_keeps_the_old_report(model, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(28, "No space left on device")))
    with pytest.raises(OSError, match="No space") as caught:
        write_report(path, model)
    assert caught.value.filename == str(path)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]
