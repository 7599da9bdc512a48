"""adelie, which follows a path of penalties."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import adelie
import numpy as np
from numpy.typing import ArrayLike

from request import Array, Request, Work

THREADS = os.cpu_count() or 1


def fit(request: Request) -> Work:
    x, y = request.load("F")
    steps = 1 if request.method == "direct" else int(request.method.removeprefix("path-"))
    strongest = np.abs((y - y.mean()) @ x).max() / len(y)
    path = np.geomspace(strongest, request.job["l1"], steps + 1)[1:]
    return lambda: _last(_follow(request, x, adelie.glm.gaussian(y), path, THREADS))


def cross_validate(request: Request) -> Work:
    """`cv_grpnet` makes its own path, so this does its work on the one that is given."""
    x, y = request.load("F")
    folds, chosen = request.job["folds"], request.job["chosen"]
    side_by_side = THREADS if request.method == "parallel" else 1

    def held_out_losses(fold: int) -> Any:
        held_out = np.arange(len(y)) % folds == fold
        rows = adelie.glm.gaussian(y, weights=~held_out / (~held_out).sum())
        state = _follow(request, x, rows, request.strengths, THREADS // side_by_side)
        return ((x[held_out] @ state.betas.T + state.intercepts - y[held_out, None]) ** 2).sum(axis=0)

    def work() -> Array:
        with ThreadPoolExecutor(side_by_side) as pool:
            list(pool.map(held_out_losses, range(folds)))
        path = [strength for strength in request.strengths if strength > chosen] + [chosen]
        return _last(_follow(request, x, adelie.glm.gaussian(y), path, THREADS))

    return work


def _follow(request: Request, x: Array, rows: Any, path: ArrayLike, threads: int) -> Any:
    settings = {"tol": request.tolerance, "early_exit": False, "progress_bar": False, "n_threads": threads}
    return adelie.grpnet(x, rows, lmda_path=np.array(path), **settings)


def _last(state: Any) -> Array:
    return np.append(state.intercepts[-1], state.betas[-1].toarray())
