// Each of the two offsets alone would lead out of the buffer, so no guard that
// checks buffers ever holds. The second round then does without that check.
//
// REQUIRES: nvcc
// RUN: %scratch
// RUN: FASTEST=any-size+may-overlap %tune-on-cpu ./app -- %nvcc %s -o app | grep 'shifted .* any-size+may-overlap  *same bits'

#include "Launches.h"

extern "C" __global__ void shifted(const int *In, int *Out, int Ahead,
                                   int Back) {
  Out[threadIndex()] = In[threadIndex() + Ahead - Back] + 1;
}

int main() {
  (void)std::fprintf(stderr, "launching shifted\n");
  const int *In = buffer<int>(256);
  shifted<<<4, 64>>>(In, buffer<int>(256), 1 << 20, 1 << 20);
  finish();
}
