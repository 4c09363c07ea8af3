import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.runtime.linear import add_rows, dot, solve


@given(st.integers(1, 30), st.integers(0, 2**32))
def test_the_solver_agrees_with_numpy(count, seed):
    random = np.random.default_rng(seed)
    root, right = random.normal(size=(count, count + 2)), random.normal(size=count)
    matrix = root @ root.T + 0.01 * np.eye(count)
    assert solve(np.c_[matrix, right], count) == pytest.approx(np.linalg.solve(matrix, right), rel=1e-5, abs=1e-7)


@given(st.integers(1, 9), st.integers(1, 70), st.integers(0, 2**32))
def test_the_products_agree_with_numpy(count, length, seed):
    random = np.random.default_rng(seed)
    amounts, rows, onto = (random.normal(size=size).astype(np.float32) for size in (count, (count, length), length))
    assert add_rows(amounts, rows, onto) == pytest.approx(onto + amounts @ rows, abs=1e-4)
    assert dot(rows[0], onto) == pytest.approx(rows[0] @ onto, abs=1e-4)
