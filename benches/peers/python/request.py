"""What a peer is asked to do, and the data to do it on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
# Prepared work, which returns its answer or else a way to work that out afterwards. Only the work is timed.
Work = Callable[[], ArrayLike | Callable[[], ArrayLike]]
Order = Literal["C", "F"]
MOST_STEPS = 100_000


@dataclass
class Request:
    job: dict[str, Any]
    data: list[Any]
    factors: list[dict[str, int]]
    strengths: list[float]
    path: str
    solver: str
    tolerance: float
    enough: list[tuple[int, float]]

    @property
    def peer(self) -> str:
        return self.solver.split()[0]

    @property
    def method(self) -> str:
        return self.solver.split()[1]

    def load(self, order: Order = "C") -> tuple[Any, Array]:
        """The matrix, stored by rows (C) or by columns (F), and the targets."""
        return _load(self.path, (self.data[0], self.data[1]), order)

    def frame(self) -> Any:
        """The matrix as a pandas table of numbers and categories."""
        import pandas as pd

        x, _ = self.load("F")
        table = pd.DataFrame(x[:, : self.factors[0]["start"]].toarray()).add_prefix("x")
        for i, factor in enumerate(self.factors):
            levels = np.arange(1 + factor["end"] - factor["start"])
            codes = x[:, factor["start"] : factor["end"]] @ levels[1:]
            table[f"text{i}"] = pd.Categorical.from_codes(codes.astype(int), levels)
        return table


@lru_cache(maxsize=2)
def _load(folder: str, shape: tuple[int, int], order: Order) -> tuple[Any, Array]:
    if order == "F":
        x, y = _load(folder, shape, "C")
        return np.asfortranarray(x) if isinstance(x, np.ndarray) else x.tocsc(), y
    y = np.load(f"{folder}/y.npy")
    if Path(folder, "x.npy").exists():
        return np.load(f"{folder}/x.npy"), y
    from scipy.sparse import csr_matrix

    values, indices, starts = (np.load(f"{folder}/{name}.npy") for name in ("values", "indices", "starts"))
    return csr_matrix((values, indices.astype(np.int32), starts.astype(np.int32)), shape), y


def some_weights(columns: int) -> Array:
    """An intercept and coefficients: the same as in `workloads.rs`."""
    return np.linspace(-1, 2, columns + 1) / (columns + 1) ** 0.5


def weights(model: Any) -> Array:
    """Each output's intercept and coefficients, from an estimator in scikit-learn's style."""
    return np.column_stack([np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)])
