"""Times the Python peers on request; `src/worker.rs` describes the exchange."""

import importlib
import json
import sys
import time
import warnings

import numpy as np

from request import Request

# A module is imported when it is first needed, since a worker that was too slow has to start again.
MODULES = {
    "JAX": "jax_peers",
    "optax": "jax_peers",
    "torch": "torch_peer",
    "matplotlib": "figures",
    "NumPy": "numpy_peer",
    "SciPy": "scipy_peer",
}


def serve() -> None:
    # Loose tolerances and single epochs draw warnings about convergence.
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        request = Request(**json.loads(line))
        module = importlib.import_module(MODULES.get(request.peer, "fits"))
        work = getattr(module, request.job["kind"])(request)
        print(flush=True)
        began, first = time.perf_counter(), None
        seconds: list[float] = []
        while len(seconds) < request.runs or time.perf_counter() - began < request.seconds:
            start = time.perf_counter()
            answer = work()
            seconds.append(time.perf_counter() - start)
            if first is None:
                first = np.ravel(answer).tolist()
        print(json.dumps({"answer": first, "seconds": seconds}), flush=True)


def describe_blas() -> None:
    from threadpoolctl import threadpool_info

    for pool in threadpool_info():
        print(f"{pool['internal_api']} {pool['version']} with its {pool.get('architecture')} kernel")


if __name__ == "__main__":
    describe_blas() if "--blas" in sys.argv else serve()
