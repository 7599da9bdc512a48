"""torch's fused Adam, in `f64` like the rest."""

from typing import Any

import torch

from request import Request, Work

torch.set_default_dtype(torch.float64)


def adam_epoch(request: Request) -> Work:
    features, y = map(torch.from_numpy, request.load())
    x = torch.column_stack([torch.ones(len(y)), features])

    def work() -> Any:
        w = torch.zeros(x.shape[1])
        adam = torch.optim.Adam([w], lr=request.job["rate"], fused=True)
        for rows in torch.randperm(len(y)).split(request.job["batch"]):
            # Quicker than autograd.
            batch = x.index_select(0, rows)
            w.grad = (torch.sigmoid(batch @ w) - y.index_select(0, rows)) @ batch / len(rows)
            adam.step()
        return w.numpy()

    return work


def adam_update(request: Request) -> Work:
    w = torch.zeros(request.job["dimension"])
    adam = torch.optim.Adam([w], lr=request.job["rate"], fused=True)
    w.grad = torch.ones(len(w))
    adam.step()
    w.grad = torch.linspace(-1, 2, len(w))

    def work() -> list[float]:
        adam.step()
        return [w[0].item(), w[-1].item()]

    return work
