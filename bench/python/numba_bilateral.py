"""Denoise the frames of a grayscale video with an edge-preserving bilateral filter.

Each pixel becomes a mean of its neighbors, weighted by their distance and by their
difference in brightness. The check filters a sample of pixels from three frames.
"""

import math

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from workload import blocks_for, check, wants_other_input


@cuda.jit
def bilateral(
    image: NDArray[np.uint8],
    out: NDArray[np.float32],
    radius: int,
    sigma_space: float,
    sigma_range: float,
) -> None:
    x, y = cuda.grid(2)
    height, width = image.shape
    if x >= width or y >= height:
        return
    space_scale = 0.5 / (sigma_space * sigma_space)
    range_scale = 0.5 / (sigma_range * sigma_range)
    center = float(image[y, x])
    total = weights = 0.0
    for dy in range(-radius, radius + 1):
        row = min(max(y + dy, 0), height - 1)
        for dx in range(-radius, radius + 1):
            value = float(image[row, min(max(x + dx, 0), width - 1)])
            distance = (dx * dx + dy * dy) * space_scale
            weight = math.exp(-distance - (value - center) ** 2 * range_scale)
            total += weight * value
            weights += weight
    out[y, x] = total / weights


def main(frames: int, height: int, width: int, radius: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    sigma_space, sigma_range = radius / 2, 25.0
    # The scene is a checkerboard, with new noise in each frame.
    squares = np.add.outer(np.arange(height) // 90, np.arange(width) // 90) % 2
    noisy = rng.integers(32, size=(frames, height, width), dtype=np.uint8)
    noisy += (50 + 120 * squares).astype(np.uint8)

    video = cuda.to_device(noisy)
    clean = cuda.device_array(noisy.shape, dtype=np.float32)
    block = (16, 16)
    grid = (blocks_for(width, block[0]), blocks_for(height, block[1]))
    for t in range(frames):
        bilateral[grid, block](video[t], clean[t], radius, sigma_space, sigma_range)

    y, x = rng.integers(height, size=2000), rng.integers(width, size=2000)
    dy, dx = np.indices((2 * radius + 1, 2 * radius + 1)).reshape(2, -1, 1) - radius
    rows, columns = np.clip(y + dy, 0, height - 1), np.clip(x + dx, 0, width - 1)
    nearness = np.exp(-(dx**2 + dy**2) / (2 * sigma_space**2))
    actual, expected = [], []
    for t in (0, frames // 2, frames - 1):
        values = noisy[t, rows, columns].astype(np.float64)
        likeness = np.exp(-((values - noisy[t, y, x]) ** 2) / (2 * sigma_range**2))
        expected.append(np.average(values, axis=0, weights=nearness * likeness))
        actual.append(clean[t].copy_to_host()[y, x])
    check(1e-5, brightness=(actual, expected))


if __name__ == "__main__":
    if wants_other_input(__doc__):
        main(frames=120, height=720, width=1280, radius=6, seed=2)
    else:
        main(frames=48, height=1080, width=1920, radius=7, seed=1)
