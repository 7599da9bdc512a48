"""Times the Python peers on request; `src/exchange.rs` describes the exchange."""

import importlib
import json
import sys
import time
import warnings

import numpy as np

from request import Request

# A worker imports only its own peer.
MODULES = {
    "JAX": "jax_peers",
    "optax": "jax_peers",
    "torch": "torch_peer",
    "matplotlib": "figures",
    "NumPy": "numpy_peer",
    "SciPy": "scipy_peer",
    "adelie": "adelie_peer",
    "glum": "glum_peer",
    "pyfixest": "pyfixest_peer",
    "statsmodels": "statsmodels_peer",
}


def serve() -> None:
    for line in sys.stdin:
        request = Request(**json.loads(line))
        module = importlib.import_module(MODULES.get(request.peer, "fits"))
        # Loose tolerances and single epochs draw warnings about convergence.
        warnings.simplefilter("ignore")
        work = getattr(module, request.job["kind"])(request)
        print(flush=True)
        seconds: list[float] = []
        first, total = None, 0.0
        while not any(len(seconds) >= runs and total >= least for runs, least in request.enough):
            start = time.perf_counter()
            answer = work()
            seconds.append(time.perf_counter() - start)
            total += seconds[-1]
            if first is None:
                first = np.ravel(answer() if callable(answer) else answer).tolist()
        print(json.dumps({"answer": first, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    serve()
