"""Evolve a star cluster under softened gravity, summing over all pairs of stars.

The integrator is semi-implicit Euler. The check repeats the last step for a sample.
"""

import math

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from workload import blocks_for, check, wants_other_input

Floats = NDArray[np.float64]


@cuda.jit
def gravity(pos: Floats, mass: Floats, acc: Floats, softening: float) -> None:
    i = cuda.grid(1)
    n = pos.shape[0]
    if i >= n:
        return
    x, y, z = pos[i, 0], pos[i, 1], pos[i, 2]
    ax = ay = az = 0.0
    for j in range(n):
        dx, dy, dz = pos[j, 0] - x, pos[j, 1] - y, pos[j, 2] - z
        r2 = dx * dx + dy * dy + dz * dz + softening * softening
        pull = mass[j] / (r2 * math.sqrt(r2))
        ax += pull * dx
        ay += pull * dy
        az += pull * dz
    acc[i, 0], acc[i, 1], acc[i, 2] = ax, ay, az


@cuda.jit
def advance(pos: Floats, vel: Floats, acc: Floats, dt: float) -> None:
    i = cuda.grid(1)
    if i < pos.shape[0]:
        for axis in range(3):
            vel[i, axis] += dt * acc[i, axis]
            pos[i, axis] += dt * vel[i, axis]


def main(n: int, steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    dt, softening = 0.01, 0.05
    masses = rng.uniform(0.5, 1.5, n) / n
    mass = cuda.to_device(masses)
    pos = cuda.to_device(rng.normal(0, 1, (n, 3)))
    vel = cuda.to_device(rng.normal(0, 0.3, (n, 3)))
    acc = cuda.device_array((n, 3), dtype=np.float64)

    threads = 128
    blocks = blocks_for(n, threads)
    for step in range(steps):
        if step == steps - 1:
            old_pos, old_vel = pos.copy_to_host(), vel.copy_to_host()
        gravity[blocks, threads](pos, mass, acc, softening)
        advance[blocks, threads](pos, vel, acc, dt)

    sample = rng.integers(n, size=64)
    offsets = old_pos - old_pos[sample, None]
    pulls = masses / (np.sum(offsets**2, axis=2) + softening**2) ** 1.5
    new_vel = old_vel[sample] + dt * np.einsum("ij,ijk->ik", pulls, offsets)
    check(
        1e-11,
        velocity=(vel.copy_to_host()[sample], new_vel),
        position=(pos.copy_to_host()[sample], old_pos[sample] + dt * new_vel),
    )


if __name__ == "__main__":
    if wants_other_input(__doc__):
        main(n=25_000, steps=25, seed=2)
    else:
        main(n=32_768, steps=20, seed=1)
