"""Training with a DataLoader and an evaluation after each epoch. An NVTX range marks the step.

l2chase profile --range step -- python train.py
"""

from typing import Iterator

import torch
from stopwatch import run, tensor_bytes
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

FEATURES, WIDTH, CLASSES, BATCH = 256, 2048, 10, 128

torch.manual_seed(1)
features = torch.randn(101 * BATCH, FEATURES)
labels = features[:, :CLASSES].argmax(dim=1)
loader = DataLoader(
    TensorDataset(features[BATCH:], labels[BATCH:]),
    batch_size=BATCH,
    shuffle=True,
    num_workers=2,
    pin_memory=True,
    persistent_workers=True,
    multiprocessing_context="fork",
)
with torch.device("cuda"):
    hidden = [nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.GELU()) for _ in "123"]
    model = nn.Sequential(nn.Linear(FEATURES, WIDTH), *hidden, nn.Linear(WIDTH, CLASSES))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)


def train() -> Iterator[None]:
    while True:
        for x, y in loader:
            with torch.cuda.nvtx.range("step"):
                optimizer.zero_grad()
                scores = model(x.to("cuda", non_blocking=True))
                nn.functional.cross_entropy(scores, y.to("cuda", non_blocking=True)).backward()
                optimizer.step()
            yield
        with torch.no_grad():
            guesses = model(features[:BATCH].to("cuda")).argmax(dim=1).cpu()
            accuracies.append((guesses == labels[:BATCH]).float().mean().item())


accuracies = [0.0]
run(train().__next__, torch.cuda.synchronize, dict(model.named_parameters()), tensor_bytes)
