"""A server embeds texts with a small BERT-shaped encoder, in batches of as many as have arrived."""

import random

import torch
from stopwatch import run_torch

WORDS, WIDTH, LENGTH, MOST_TEXTS = 30000, 768, 128, 16

torch.manual_seed(1)
arrivals = random.Random(1)
with torch.device("cuda"):
    layer = torch.nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, batch_first=True)
    encoder = torch.nn.TransformerEncoder(layer, num_layers=4)
    model = torch.nn.Sequential(torch.nn.Embedding(WORDS, WIDTH), encoder).half().eval()
    total = torch.zeros(WIDTH)


def step() -> torch.Tensor:
    texts = torch.randint(WORDS, (arrivals.randint(1, MOST_TEXTS), LENGTH))
    embeddings = model(texts.to("cuda")).mean(dim=1)
    total.add_(embeddings.sum(dim=0))
    return embeddings.cpu()


run_torch(step, {"total": total})
