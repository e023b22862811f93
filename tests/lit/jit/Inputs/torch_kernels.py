"""Runs a Triton kernel through torch.compile, and loads it during a capture.

Each launch has 4 programs. There is one from torch.compile, which has nothing to
autotune, and there are two replays of the graph.
"""

import torch
import triton
import triton.language as tl


@triton.jit
def double(source, out):  # runs 12
    offsets = tl.program_id(0) * 256 + tl.arange(0, 256)  # runs 12
    tl.store(out + offsets, 2 * tl.load(source + offsets))  # runs 12


@torch.compile(fullgraph=True)
def doubled_plus_one(source):
    out = torch.empty_like(source)
    double[(4,)](source, out)
    return out + 1


ones = torch.ones(1024, device="cuda")
threes = doubled_plus_one(ones)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    double[(4,)](threes, threes, num_warps=2)
graph.replay()
graph.replay()
print(f"sum={threes.sum().item():.0f}")
