"""cuSPARSE: counts the walks from each node of a random graph, modulo a prime."""

import warnings

import torch
from stopwatch import run_torch

NODES, EDGES_A_NODE, PRIME = 2**20, 8, 10007

warnings.filterwarnings("ignore", "Sparse")
torch.manual_seed(1)
with torch.device("cuda"):
    starts = torch.arange(0, NODES * EDGES_A_NODE + 1, EDGES_A_NODE, dtype=torch.int)
    part = NODES // EDGES_A_NODE  # one edge into each part of the graph: sorted, and none twice
    ends = (torch.randint(part, (NODES, EDGES_A_NODE)) + torch.arange(0, NODES, part)).int()
    ones, walks = torch.ones(NODES * EDGES_A_NODE), torch.randint(PRIME, (NODES,)).float()
edges = torch.sparse_csr_tensor(starts, ends.view(-1), ones, (NODES, NODES), check_invariants=False)
run_torch(
    lambda: torch.remainder(edges @ walks, PRIME, out=walks),
    {"starts": starts, "ends": ends, "ones": ones, "walks": walks},
)
