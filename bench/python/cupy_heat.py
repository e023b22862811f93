"""Diffuse heat through a 3D block whose faces are held at zero.

A RawKernel takes explicit steps with a seven-point stencil. The initial field is a
sum of sine modes. Each mode decays by a known factor per step, which gives the check.
"""

import cupy as cp
import numpy as np

from workload import blocks_for, check, wants_other_input

SOURCE = r"""
extern "C" __global__
void diffuse(const float *u, float *next, int nx, int ny, int nz, float rate) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1 || z < 1 || z >= nz - 1)
    return;
  int i = (z * ny + y) * nx + x;
  float around = u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] +
                 u[i - nx * ny] + u[i + nx * ny];
  next[i] = u[i] + rate * (around - 6.0f * u[i]);
}
"""


def main(nx: int, ny: int, nz: int, steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    rate = 0.1  # Diffusivity * dt / dx^2, which is stable below 1/6.
    shape = (nz, ny, nx)
    z, y, x = (rng.integers(size, size=10_000) for size in shape)

    u = cp.zeros(shape, dtype=np.float32)
    expected = np.zeros(x.size)
    for amplitude in rng.uniform(20, 100, size=3):
        angles = np.pi * rng.integers(4, 20, size=3) / (np.array(shape) - 1)
        waves = [np.sin(a * np.arange(n)) for a, n in zip(angles, shape, strict=True)]
        waves[0] *= amplitude
        wz, wy, wx = (cp.asarray(wave.astype(np.float32)) for wave in waves)
        u += wz[:, None, None] * wy[:, None] * wx
        decay = 1 - 4 * rate * np.sum(np.sin(angles / 2) ** 2)
        expected += decay**steps * waves[0][z] * waves[1][y] * waves[2][x]

    diffuse = cp.RawKernel(SOURCE, "diffuse")
    block = (32, 4, 2)
    grid = tuple(map(blocks_for, (nx, ny, nz), block))
    sizes = (np.int32(nx), np.int32(ny), np.int32(nz))
    u_next = cp.zeros_like(u)
    for _ in range(steps):
        diffuse(grid, block, (u, u_next, *sizes, np.float32(rate)))
        u, u_next = u_next, u

    actual = cp.asnumpy(u[cp.asarray(z), cp.asarray(y), cp.asarray(x)])
    check(1e-4, temperature=(actual, expected))


if __name__ == "__main__":
    if wants_other_input(__doc__):
        main(nx=500, ny=360, nz=270, steps=350, seed=2)
    else:
        main(nx=384, ny=384, nz=384, steps=300, seed=1)
