"""JAX and optax, compiled before the timing."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from numpy_peer import answer, loss_and_slopes
from request import Request, Work, some_weights


def gradient(request: Request) -> Work:
    loss = request.job["loss"]
    x, y = request.load()
    arguments = jax.device_put((some_weights(x.shape[1]), x, y))

    def by_hand(w: Any, x: Any, y: Any) -> Any:
        return answer(jnp, loss, w, x, y)

    def autodiff(w: Any, x: Any, y: Any) -> Any:
        value, slope = jax.value_and_grad(lambda w: loss_and_slopes(jnp, loss, x @ w[1:] + w[0], y)[0])(w)
        return jnp.append(value, slope)

    compiled = jax.jit(autodiff if request.method == "autodiff" else by_hand).lower(*arguments).compile()
    return lambda: np.asarray(compiled(*arguments))


def adam_epoch(request: Request) -> Work:
    x, y = request.load()
    adam, random = optax.adam(request.job["rate"]), np.random.default_rng(0)

    def batches() -> Any:
        return random.permutation(len(y)).reshape(-1, request.job["batch"])

    def epoch(x: Any, y: Any, batches: Any) -> Any:
        def step(carried: Any, rows: Any) -> Any:
            w, state = carried
            batch = x[rows]
            slopes = (jax.nn.sigmoid(batch @ w[1:] + w[0]) - y[rows]) / len(rows)
            update, state = adam.update(jnp.append(slopes.sum(), slopes @ batch), state)
            return (w + update, state), None

        start = jnp.zeros(1 + x.shape[1])
        return jax.lax.scan(step, (start, adam.init(start)), batches)[0][0]

    compiled = jax.jit(epoch).lower(x, y, batches()).compile()
    return lambda: np.asarray(compiled(x, y, batches()))
