// A variant runs only where all that it assumes is true.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

// CHECK: scale has variant size1, for {{.*}}arg0 = 1000, {{.*}}2 buffers apart
__global__ void scale(int Count, float Factor, const float *In, float *Out) {
  if (const int I = threadIndex(); I < Count)
    Out[I] = Factor * In[I];
}

int main(int NumWords, char ** /*Words*/) {
  auto *In = buffer<float>(2048);
  auto *Out = buffer<float>(2048);
  scale<<<4, 256>>>(1000, 2, In, Out);
  // CHECK: as trained: size1 any-size settings multiples size1+4x128 any-size+4x128
  launched("as trained");
  endTraining(NumWords);

  scale<<<5, 256>>>(1200, 2, In, Out);
  // CHECK-NEXT: larger: any-size settings multiples any-size+4x128
  launched("larger");
  scale<<<4, 256>>>(999, 3, In, Out);
  // CHECK-NEXT: odd: any-size any-size+4x128 {{.*}}-adjacent
  launched("odd");
  scale<<<4, 256>>>(1000, 4, In, Out);
  // CHECK-NEXT: other factor: any-size multiples
  launched("other factor");
  scale<<<4, 256>>>(-1000, 2, In, Out);
  // CHECK-NEXT: negative: generic
  launched("negative");
  scale<<<8, 128>>>(1000, 2, In, Out);
  // CHECK-NEXT: other block: generic
  launched("other block");
  scale<<<4, 256>>>(1000, 2, In + 1, Out);
  // CHECK-NEXT: misaligned: generic
  launched("misaligned");
  scale<<<4, 256>>>(1000, 2, Out, In);
  // CHECK-NEXT: swapped: size1 any-size
  launched("swapped");
}
