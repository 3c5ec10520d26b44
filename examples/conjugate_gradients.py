"""Conjugate gradients for Poisson's equation, with a million unknowns."""

import torch
from stopwatch import run_torch

torch.manual_seed(1)
TINY = 1e-30  # keeps the quotients finite once it has converged
residual = torch.rand(1024, 1024, device="cuda")
x, product, direction = torch.zeros_like(residual), torch.empty_like(residual), residual.clone()
norm = residual.square().sum()


def step() -> None:
    torch.mul(direction, 4, out=product)
    product[1:].sub_(direction[:-1])
    product[:-1].sub_(direction[1:])
    product[:, 1:].sub_(direction[:, :-1])
    product[:, :-1].sub_(direction[:, 1:])
    length = norm / (torch.dot(direction.view(-1), product.view(-1)) + TINY)
    x.addcmul_(direction, length)
    residual.addcmul_(product, length, value=-1)
    new_norm = torch.dot(residual.view(-1), residual.view(-1))
    torch.addcmul(residual, direction, new_norm / (norm + TINY), out=direction)
    norm.copy_(new_norm)


run_torch(step, {"x": x, "residual": residual, "direction": direction, "product": product})
