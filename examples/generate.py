"""Hugging Face's `generate` on GPT-2, or with --llama a small Llama. The weights are random."""

import hashlib
import sys
import time

import torch
import transformers
from stopwatch import parser, tensor_bytes

TOKENS = 64

parser.add_argument("--llama", action="store_true")
parser.set_defaults(seconds=45)
options = parser.parse_args()
torch.manual_seed(1)
if options.llama:
    shape = transformers.LlamaConfig(
        hidden_size=768, intermediate_size=2048, num_hidden_layers=12, num_attention_heads=12
    )
else:
    shape = transformers.GPT2Config()
with torch.device("cuda"):
    model = transformers.AutoModelForCausalLM.from_config(shape, dtype=torch.half).eval()
    prompt = torch.arange(100, 116).unsqueeze(0)


def generate() -> torch.Tensor:
    return model.generate(prompt, min_new_tokens=TOKENS, max_new_tokens=TOKENS, pad_token_id=0)


if options.steps is not None:
    texts = [tensor_bytes(generate()) for _ in range(0, options.steps, TOKENS)]
    print(hashlib.sha256(b"".join(texts)).hexdigest())
    sys.exit()
start = time.perf_counter()
while (since := time.perf_counter()) - start < options.seconds:
    generate()
    now = time.perf_counter()
    print(f"{now - start:5.1f} s: {1e6 * (now - since) / TOKENS:.2f} us a step", flush=True)
