"""Hugging Face's `generate` on GPT-2, or with --llama a small Llama. The weights are random."""

import torch
import transformers
from stopwatch import parser, run, tensor_bytes

parser.add_argument("--llama", action="store_true")
parser.add_argument("--tokens", type=int, default=64, help="for each request")
parser.set_defaults(seconds=20)
TOKENS = parser.parse_args().tokens
torch.manual_seed(1)
if parser.parse_args().llama:
    shape = transformers.LlamaConfig(
        hidden_size=768, intermediate_size=2048, num_hidden_layers=12, num_attention_heads=12
    )
else:
    shape = transformers.GPT2Config()
with torch.device("cuda"):
    model = transformers.AutoModelForCausalLM.from_config(shape, dtype=torch.half).eval()
    prompt = torch.arange(100, 116).unsqueeze(0)
    text = torch.zeros(1, 16 + TOKENS, dtype=torch.long)


def generate() -> None:
    text.copy_(model.generate(prompt, min_new_tokens=TOKENS, max_new_tokens=TOKENS, pad_token_id=0))


run(generate, torch.cuda.synchronize, {"text": text}, tensor_bytes, tokens=TOKENS)
