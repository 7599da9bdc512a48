"""torch's fused Adam, in `f64` like the rest."""

from typing import Any

import torch

from request import Request, Work

torch.set_default_dtype(torch.float64)


def adam_epoch(request: Request) -> Work:
    arrays = request.load()

    def work() -> Any:
        x, y = map(torch.from_numpy, arrays)
        w = torch.zeros(1 + x.shape[1])
        adam = torch.optim.Adam([w], lr=request.job["rate"], fused=True)
        for rows in torch.randperm(len(y)).split(request.job["batch"]):
            # Quicker than autograd.
            batch = x.index_select(0, rows)
            slopes = (torch.sigmoid(torch.addmv(w[0], batch, w[1:])) - y.index_select(0, rows)) / len(rows)
            w.grad = torch.cat([slopes.sum(0, keepdim=True), slopes @ batch])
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
