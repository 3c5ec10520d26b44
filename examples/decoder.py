"""One token of a Llama-shaped decoder with 30 small layers and random weights."""

import torch
from stopwatch import run_torch
from torch.nn import functional

WIDTH, HIDDEN, HEADS, CONTEXT = 576, 1536, 9, 256


def weights(*shape: int) -> torch.Tensor:
    return 0.02 * torch.randn(*shape, device="cuda", dtype=torch.half)


torch.manual_seed(1)
shapes = ((WIDTH, WIDTH), (WIDTH, WIDTH), (2 * HIDDEN, WIDTH), (WIDTH, HIDDEN))
layers = [[weights(*shape) for shape in shapes] for _ in range(30)]
caches = [weights(2, 1, HEADS, CONTEXT, WIDTH // HEADS) for _ in layers]
vocabulary = weights(49152, WIDTH)
token = torch.zeros(1, device="cuda", dtype=torch.long)


def step() -> None:
    x = vocabulary[token]
    for (query, out, up, down), (keys, values) in zip(layers, caches):
        asked = functional.linear(functional.rms_norm(x, (WIDTH,)), query).view(1, HEADS, 1, -1)
        seen = functional.scaled_dot_product_attention(asked, keys, values)
        x = x + functional.linear(seen.reshape(1, WIDTH), out)
        gate, wide = functional.linear(functional.rms_norm(x, (WIDTH,)), up).chunk(2, dim=-1)
        x = x + functional.linear(functional.silu(gate) * wide, down)
    torch.argmax(functional.linear(x, vocabulary), dim=-1, out=token)


run_torch(step, {"vocabulary": vocabulary})
