"""Builds and runs a PyTorch extension, whose kernel averages 7 neighbours."""

import torch
from torch.utils.cpp_extension import load_inline

# Each of 20 launches has 2**24 threads, and each thread makes 7 trips.
KERNEL = r"""
#include <cstdint>
__global__ void smooth(const float *x, float *y, int n, int r) { // runs 335544320
  int i = blockIdx.x * blockDim.x + threadIdx.x;                 // runs 335544320
  float sum = x[i];                                              // runs 335544320
  for (int k = -r; k <= r; ++k)                                  // runs 2684354560
    sum += x[(i + k + n) % n];                                   // runs 2348810240
  y[i] = (sum - x[i]) / (2 * r + 1);                             // runs 335544320
}
void launch(int64_t x, int64_t y, int n) {
  smooth<<<n / 256, 256>>>((float *)x, (float *)y, n, 3);
}
"""
BINDING = """
#include <pybind11/pybind11.h>
void launch(int64_t, int64_t, int);
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("launch", &launch); }
"""

extension = load_inline("smooth", BINDING, KERNEL, no_implicit_headers=True)
x = torch.arange(1 << 24, device="cuda").float() % 5
y = torch.empty_like(x)
for _ in range(20):
    extension.launch(x.data_ptr(), y.data_ptr(), x.numel())
assert torch.allclose(y, sum(x.roll(k) for k in range(-3, 4)) / 7)
