"""Rank the pages of a random web graph by power iteration.

The links into each page are stored in compressed sparse rows, so an iteration is a
sparse matrix-vector product. A page with no outgoing links passes on no rank. The
check is that a sample of the converged ranks satisfies the PageRank equation.
"""

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from workload import blocks_for, check, wants_other_input

Floats = NDArray[np.float64]
Integers = NDArray[np.int32]


@cuda.jit
def split_rank(rank: Floats, out_degree: Integers, share: Floats) -> None:
    page = cuda.grid(1)
    if page < rank.size:
        share[page] = rank[page] / max(out_degree[page], 1)


@cuda.jit
def gather_rank(
    starts: Integers, sources: Integers, share: Floats, rank: Floats, damping: float
) -> None:
    page = cuda.grid(1)
    if page < rank.size:
        total = 0.0
        for link in range(starts[page], starts[page + 1]):
            total += share[sources[link]]
        rank[page] = (1.0 - damping) / rank.size + damping * total


def main(pages: int, mean_links: int, iterations: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    damping = 0.85
    in_degree = rng.geometric(1 / mean_links, pages)
    starts = np.append(0, np.cumsum(in_degree)).astype(np.int32)
    sources = rng.integers(pages, size=int(starts[-1]), dtype=np.int32)
    out_degree = np.bincount(sources, minlength=pages).astype(np.int32)

    d_starts, d_sources = cuda.to_device(starts), cuda.to_device(sources)
    d_out_degree = cuda.to_device(out_degree)
    d_rank = cuda.to_device(np.full(pages, 1 / pages))
    d_share = cuda.device_array(pages, dtype=np.float64)
    threads = 256
    blocks = blocks_for(pages, threads)
    for _ in range(iterations):
        split_rank[blocks, threads](d_rank, d_out_degree, d_share)
        gather_rank[blocks, threads](d_starts, d_sources, d_share, d_rank, damping)
    rank = d_rank.copy_to_host()

    sample = rng.integers(pages, size=2000)
    linking = (sources[starts[page] : starts[page + 1]] for page in sample)
    received = np.array([np.sum(rank[row] / out_degree[row]) for row in linking])
    check(1e-8, rank=(rank[sample], (1 - damping) / pages + damping * received))


if __name__ == "__main__":
    if wants_other_input(__doc__):
        main(pages=2_000_000, mean_links=12, iterations=180, seed=2)
    else:
        main(pages=1_500_000, mean_links=16, iterations=200, seed=1)
