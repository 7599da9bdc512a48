"""statsmodels, whose column of ones is added before the timing."""

from typing import Any

import numpy as np
import statsmodels.api as sm

from request import MOST_STEPS, Array, Request, Work


def fit(request: Request) -> Work:
    x, y = _load(request)
    family = sm.families.Poisson() if request.data[3] == "poisson" else sm.families.Gamma(sm.families.links.Log())
    return lambda: _irls(request, x, y, family).params


def standard_errors(request: Request) -> Work:
    x, y = _load(request)
    tolerance = {"pgtol" if request.method == "lbfgs" else "tol": request.tolerance}

    def work() -> Array:
        if request.method == "irls":
            result = _irls(request, x, y, sm.families.Binomial())
        else:
            model = sm.Logit(y, x, check_rank=False, hasconst=True)
            result = model.fit(method=request.method, maxiter=MOST_STEPS, disp=False, **tolerance)
        return np.append(result.params, result.bse)

    return work


def _load(request: Request) -> tuple[Array, Array]:
    x, y = request.load()
    return np.column_stack([np.ones(len(y)), x]), y


def _irls(request: Request, x: Array, y: Array, family: Any) -> Any:
    return sm.GLM(y, x, family, hasconst=True).fit(atol=0, rtol=request.tolerance)
