"""The parsers, on the inputs that fuzzing starts from and on those with which it found a fault."""

import pytest

from tests import fuzz

FINDINGS = {}


@pytest.mark.parametrize(
    ("check", "data"),
    [(check, data) for inputs in (fuzz.SEEDS, FINDINGS) for check, examples in inputs.items() for data in examples],
    ids=lambda value: getattr(value, "__name__", "input"),
)
def test_a_parser_reads_an_input_or_refuses_it_plainly(check, data):
    check(data)
