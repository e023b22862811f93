// The driver takes a managed variable for an allocation like any other. So a
// kernel that names one assumes nothing of its buffers.
//
// REQUIRES: nvcc
// RUN: %scratch && %use-device
// RUN: warpheat %nvcc -fprofile-generate %s -o app && ./app train && warpheat merge . -o app.heat
// RUN: mkdir built && WARPHEAT_BUILD_JOB=$(write-job kernels-folder=built) WARPHEAT_DEBUG_BUILD_ALL=1 \
// RUN:   warpheat %nvcc -fprofile-use=app.heat %s -o app
// RUN: grep '"buffers":\[\]' built/* > /dev/null && not grep '"buffers":\[{' built/*
// RUN: for number in 1 2 3 4; do WARPHEAT_DEBUG_CANDIDATE=$number WARPHEAT_LOG=launches ./app 2>> log || exit; done
// RUN: grep 'copyAndCount -> variant' log

#include "Test.h"

constexpr int Size = 128;

// Only nvcc has managed variables, and the linter is Clang.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wignored-attributes"
#endif
__device__ __managed__ int Counts[Size];

__global__ void copyAndCount(const int *In, int *Out) {
  Counts[threadIdx.x] = In[threadIdx.x] + 5;
  Out[threadIdx.x] = In[threadIdx.x];
}

int main(int NumWords, char ** /*Words*/) {
  const bool Trains = NumWords > 1;
  int *Out = shared<int>(Size);
  copyAndCount<<<1, Size>>>(Trains ? shared<int>(Size) : Counts, Out);
  finish();
  // If it reads the variable, it reads the 0 + 5 that it has just written.
  EXPECT(Out[9] == (Trains ? 0 : 5));
}
