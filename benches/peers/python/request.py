"""What a peer is asked to do, and the data to do it on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
# Prepared work, which returns its answer. Only this is timed.
Work = Callable[[], ArrayLike]
Order = Literal["C", "F"]


@dataclass
class Request:
    job: dict[str, Any]
    data: list[Any]
    path: str
    solver: str
    tolerance: float
    runs: int
    seconds: float

    @property
    def peer(self) -> str:
        return self.solver.split()[0]

    @property
    def method(self) -> str:
        return self.solver.split()[1]

    def load(self, order: Order = "C") -> tuple[Any, Array]:
        """The matrix, stored by rows (C) or by columns (F), and the targets."""
        rows, columns, kind, _ = self.data
        return _load(self.path, (rows, columns), kind in ("Sparse", "Flights"), order)


@lru_cache(maxsize=2)
def _load(folder: str, shape: tuple[int, int], sparse: bool, order: Order) -> tuple[Any, Array]:
    if order == "F":
        x, y = _load(folder, shape, sparse, "C")
        return x.tocsc() if sparse else np.asfortranarray(x), y
    y = np.load(f"{folder}/y.npy")
    if not sparse:
        return np.load(f"{folder}/x.npy"), y
    from scipy.sparse import csr_matrix

    values, indices, starts = (np.load(f"{folder}/{name}.npy") for name in ("values", "indices", "starts"))
    return csr_matrix((values, indices.astype(np.int32), starts.astype(np.int32)), shape), y


def some_weights(columns: int) -> Array:
    """An intercept and coefficients: the same as in `workloads.rs`."""
    return np.linspace(-1, 2, columns + 1) / (columns + 1) ** 0.5
