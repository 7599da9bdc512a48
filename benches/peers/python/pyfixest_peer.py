"""pyfixest, which takes text columns as fixed effects."""

from collections.abc import Callable

import pyfixest

from request import Array, Request, Work
from scipy_peer import normal_equations


def fit(request: Request) -> Work:
    """It does not find the levels' coefficients. They are recovered from its residuals, outside the timing."""
    (x, y), table = request.load(), request.frame()
    numbers, texts = (" + ".join(table.filter(regex=f"^{prefix}")) for prefix in ("x", "text"))
    table["y"] = y
    if request.method == "map":
        demeaner = pyfixest.MapDemeaner(fixef_tol=request.tolerance)
    else:
        demeaner = pyfixest.LsmrDemeaner(fixef_atol=request.tolerance, fixef_btol=request.tolerance)
    settings = {"vcov": "iid", "fixef_rm": "none", "copy_data": False, "store_data": False, "demeaner": demeaner}
    formula = f"y ~ {numbers} | {texts}"
    # The first call imports more of it.
    pyfixest.feols(formula, table.head(20_000), **settings)

    def work() -> Callable[[], Array]:
        model = pyfixest.feols(formula, table, **settings)
        return lambda: normal_equations(x, y - model.resid(), 1e-10)

    return work
