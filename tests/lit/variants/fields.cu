// Guards compare the bytes that a kernel reads from its arguments, and no
// others.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s --check-prefixes=CHECK,%api

#include "Launches.h"

struct Padded {
  char Step;
  double Scale;
  float *Out;
};

// CHECK-DAG: padded has variant size1, for block.x = 64, arg0 = 3, arg0+8 = 0,
__global__ void padded(Padded Given) {
  Given.Out[threadIndex()] =
      static_cast<float>(Given.Scale * threadIndex() * Given.Step);
}

template <typename Body> __global__ void forEach(Body Run) {
  Run(threadIndex());
}

// Each thread has its own copy to change.
// HIP-DAG: changes has variant size1+2x128,
// CUDA-DAG: changes has no variant size1+2x128, because each thread may change its copy
struct Table {
  int Items[8];
};
__global__ void changes(Table Copy, int *Out) {
  Copy.Items[threadIndex() % 8] += 1;
  Out[threadIndex()] = Copy.Items[threadIndex() / 8];
}

static void launch(int Padding, double Scale, float *Out, const char *Label) {
  Padded Given;
  std::memset(&Given, Padding, sizeof(Given));
  Given.Step = 3;
  Given.Scale = Scale;
  Given.Out = Out;
  padded<<<1, 64>>>(Given);
  launched(Label);
}

static void fill(float Value, float *Out, const char *Label) {
  forEach<<<1, 64>>>([=] __device__(int I) { Out[I] = fmaxf(Value, Out[I]); });
  launched(Label);
}

int main(int NumWords, char ** /*Words*/) {
  auto *Out = buffer<float>(64);
  launch(0, 0.0, Out, "as trained");
  // CHECK: NaN: size1
  fill(NAN, Out, "NaN");
  changes<<<1, 64>>>({}, buffer<int>(64));
  launched("changes");
  endTraining(NumWords);

  // CHECK: other padding: size1
  launch(0xff, 0.0, Out, "other padding");
  // CHECK-NEXT: negative zero: any-size
  launch(0, -0.0, Out, "negative zero");
  // CHECK-NEXT: a number: any-size
  fill(5, Out, "a number");
}
