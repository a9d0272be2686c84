import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_reference_page_is_current():
    written = subprocess.check_output(
        [sys.executable, ROOT / "tools/write_reference.py"], text=True
    )
    assert (ROOT / "docs/methods.md").read_text() == written


@pytest.mark.parametrize(
    ("page", "check"),
    {
        "README.md": "cal.predictable",
        "docs/tutorial.md": "new.in_domain.mean() > 0.9",
        "docs/blas.md": "np.asarray(z)[0] == 200",
        "docs/python.md": "cal.predictable",
        "docs/preprocessing.md": "cal.predictable",
        "docs/models.md": "cal.predictable",
        "docs/cubes.md": "maps.counts['used'] == 215",
        "docs/band-math.md": "out['area'] == out['green'].sum()",
        "docs/validation.md": "formula.startswith('=') and result.checks['bias'].passed",
        "docs/large-data.md": "cal.predictable and scores.shape == (100, 15)",
        "docs/reading.md": "data.describe_axis() == '100 channels, 850 to 1048, step 2'",
        "docs/selectors.md": "narrow.shape[1] == cars.support_.sum()",
        "docs/offload.md": "reflectance.shape == data.X.shape",
    }.items(),
)
def test_examples_run(page, check, tmp_path, monkeypatch):
    (tmp_path / "python").symlink_to(ROOT / "python")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)), names)
    assert eval(check, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings
            ]
