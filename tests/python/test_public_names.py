from pathlib import Path

from public_names import public_names


def test_the_public_names_are_those_recorded():
    recorded = set((Path(__file__).parent / "stored/public-names.txt").read_text().splitlines())
    current = public_names()
    assert not recorded - current, "programs rely on these; a release may not drop or change them"
    assert not current - recorded, "record these as public_names.py says"
