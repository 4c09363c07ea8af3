import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.formats.cells import decimal_cells, spreadsheet_text, text_cell


def test_numbers_have_three_decimals_and_missing_ones_are_empty():
    values = np.array([[0, -0.0004, -0.0006, 9999.9996], [np.nan, -np.inf, 10203.04, -20000007.5]])
    assert decimal_cells(values) == [b",0.000,0.000,-0.001,10000.000", b",,,10203.040,-20000007.500"]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.floats(-9e7, 9e7, width=32), min_size=1, max_size=8))
def test_numbers_are_what_python_would_print(numbers):
    assert decimal_cells(np.float32([numbers])) == ["".join(f",{number:z.3f}" for number in numbers).encode()]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1.png", "@SUM(A1)", "\tx", "\rx", "  =1", "\uff1d1"])
def test_a_formula_stays_text(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["1.png", "Zoë", 'a,"b"\nc', ""])
def test_other_text_comes_back_unchanged(text):
    assert next(csv.reader([f"1,{text_cell(text)},2"])) == ["1", text, "2"]


def test_a_file_name_that_is_not_unicode_can_be_written():
    assert text_cell("caf\udce9.png").encode() == b'"caf\\udce9.png"'
