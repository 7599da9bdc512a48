"""Prints the vector instructions that each library has chosen, to show that a level holds."""

import numba
import torch
from numpy.lib.introspect import opt_func_info
from threadpoolctl import threadpool_info

if __name__ == "__main__":
    kernels = {pool["architecture"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}
    exp = opt_func_info("^exp$", "float64")["exp"]["dd"]["current"]
    capability = torch.backends.cpu.get_cpu_capability()
    features = numba.core.codegen.get_host_cpu_features()
    print(
        f"OpenBLAS {' '.join(kernels)}, NumPy {exp}, torch {capability},",
        f"LLVM {'with' if '+avx512f' in features else 'without'} AVX-512",
    )
