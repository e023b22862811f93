"""Cluster feature vectors with Lloyd's k-means algorithm, in a RawModule.

The check repeats the last iteration: a sample of its labels, and all its centers.
"""

import cupy as cp
import numpy as np

from workload import blocks_for, check, wants_other_input

SOURCE = r"""
extern "C" __global__
void assign(const float *points, const float *centers, int *labels,
            int n, int dims, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int nearest = 0;
  float least = 3.4e38f;
  for (int c = 0; c < k; c++) {
    float distance = 0.0f;
    for (int d = 0; d < dims; d++) {
      float delta = points[i * dims + d] - centers[c * dims + d];
      distance += delta * delta;
    }
    if (distance < least) {
      least = distance;
      nearest = c;
    }
  }
  labels[i] = nearest;
}

extern "C" __global__
void accumulate(const float *points, const int *labels, float *sums, int *counts,
                int n, int dims) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int c = labels[i];
  for (int d = 0; d < dims; d++)
    atomicAdd(&sums[c * dims + d], points[i * dims + d]);
  atomicAdd(&counts[c], 1);
}
"""


def main(n: int, dims: int, k: int, iterations: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((n, dims), dtype=np.float32)
    data += rng.uniform(-2, 2, (k, dims)).astype(np.float32)[rng.integers(k, size=n)]

    module = cp.RawModule(code=SOURCE)
    assign, accumulate = map(module.get_function, ("assign", "accumulate"))
    grid, block, sizes = (blocks_for(n, 256),), (256,), (np.int32(n), np.int32(dims))
    points, centers = cp.asarray(data), cp.asarray(data[:k])
    labels = cp.empty(n, dtype=np.int32)
    for _ in range(iterations):
        previous = centers
        sums, counts = cp.zeros_like(centers), cp.zeros((k, 1), dtype=np.int32)
        assign(grid, block, (points, centers, labels, *sizes, np.int32(k)))
        accumulate(grid, block, (points, labels, sums, counts, *sizes))
        centers = sums / cp.maximum(counts, 1).astype(np.float32)

    found, sample = cp.asnumpy(labels), rng.integers(n, size=2000)
    distances = np.linalg.norm(data[sample, None] - cp.asnumpy(previous), axis=2)
    chosen = distances[np.arange(sample.size), found[sample]]
    totals = np.array([np.bincount(found, column, k) for column in data.T])
    means = (totals / np.maximum(np.bincount(found, minlength=k), 1)).T
    check(1e-4, labels=(chosen, distances.min(1)), centers=(cp.asnumpy(centers), means))


if __name__ == "__main__":
    if wants_other_input(__doc__):
        main(n=400_000, dims=20, k=50, iterations=50, seed=2)
    else:
        main(n=500_000, dims=16, k=64, iterations=40, seed=1)
