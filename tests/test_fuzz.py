"""The parsers, on the inputs that fuzzing starts from and on some that no parser expects."""

import pytest

from tests import fuzz

AWKWARD = [b"", b"\x00", b"\xff\xfe", b"\x1f\x8b", b"~nobody:a=\x00", b"9" * 5000, b"[" * 5000, "\u00b2".encode()]


@pytest.mark.parametrize("check", fuzz.SEEDS, ids=lambda check: check.__name__)
def test_a_parser_reads_an_input_or_refuses_it_plainly(check):
    for data in [*fuzz.SEEDS[check], *AWKWARD]:
        check(data)
