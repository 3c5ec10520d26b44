"""Hugging Face's Llama decodes as a CUDA graph. Each request resets the cache and fills it."""

import itertools

import torch
import transformers
from stopwatch import run, tensor_bytes

PROMPT, TOKENS = 16, 112

torch.manual_seed(1)
torch.set_grad_enabled(False)
shape = transformers.LlamaConfig(
    hidden_size=768, intermediate_size=2048, num_hidden_layers=22, num_attention_heads=12
)
with torch.device("cuda"):
    model = transformers.AutoModelForCausalLM.from_config(shape, dtype=torch.half).eval()
    prompt, places = torch.arange(100, 100 + PROMPT).unsqueeze(0), torch.arange(PROMPT + TOKENS)
    token, position = torch.zeros(2, 1, 1, dtype=torch.long)
    scores = torch.zeros(1, shape.vocab_size, dtype=torch.half)
cache = transformers.StaticCache(config=shape, max_cache_len=PROMPT + TOKENS)


def forward(tokens: torch.Tensor, positions: torch.Tensor) -> None:
    mask = places <= positions.view(1, 1, -1, 1)
    out = model(tokens, attention_mask=mask, position_ids=positions, past_key_values=cache)
    scores.copy_(out.logits[:, -1])
    token.copy_(scores.argmax(dim=-1, keepdim=True))
    position.copy_(positions[:, -1:] + 1)


forward(prompt, places[None, :PROMPT])
forward(token, position)  # the first call allocates, which a capture must not do
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    forward(token, position)
decoded = itertools.cycle(range(TOKENS))


def step() -> None:
    if next(decoded) == 0:
        cache.reset()
        forward(prompt, places[None, :PROMPT])
    graph.replay()


run(step, torch.cuda.synchronize, {"scores": scores, "token": token}, tensor_bytes)
