// A kernel that runs at a few sizes has a tier for each, whatever else changes.
//
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

// RUN: warpheat show app.heat | FileCheck %s --check-prefix=SHOW
// SHOW: Launch facts:
// SHOW: step 20 4 64 arg0 = 250, arg1 in 0..19, arg2 a buffer
// SHOW-NEXT: step 20 2 64 arg0 = 100, arg1 in 0..19, arg2 a buffer

#include "Launches.h"

__global__ void step(int Count, int Time, int *Data) {
  if (const int I = threadIndex(); I < Count)
    Data[I] += Time;
}

int main() {
  int *Data = buffer<int>(250);
  for (int Time = 0; Time < 20; ++Time) {
    step<<<4, 64>>>(250, Time, Data);
    // CHECK: large: size1 any-size size1+4x128
    launched("large");
    step<<<2, 64>>>(100, Time, Data);
    // CHECK-NEXT: small: size2 any-size size2+4x128
    launched("small");
  }
}
