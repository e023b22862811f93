// A variant that has settings from memory built in checks them as it starts, so
// it is right whoever changes them. nvcc/grafts.test runs these kernels too.
//
// REQUIRES: cuda
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s
//
// In memory: Constant@0:i32=2 Constant@4:i32=3 Constant@8:i32=7
// In memory: Constant@12:i32=5
// In memory: Variable@0:i32=2 Variable@4:i32=3 Variable@8:i32=7
// In memory: Variable@12:i32=5
// In memory: *arg0@0:i32=2 *arg0@4:i32=3 *arg0@8:i32=7 *arg0@12:i32=5
// In memory: *arg0@4096:i32=0 arg0@0:i32=2 Flag@0:i32=0

#include "Launches.h"

struct Settings {
  int Mode;
  int Rounds;
  int Divisor;
  int Added;
};

__constant__ Settings Constant;
__device__ Settings Variable;

__device__ __forceinline__ void apply(const Settings &Given, int *Data) {
  int Value = Data[threadIndex()];
  if (Given.Mode == 2)
    Value *= Value;
  for (int Round = 0; Round < Given.Rounds; ++Round)
    Value = (Value * 3) ^ Round;
  Data[threadIndex()] = (Value / Given.Divisor) + Given.Added;
}

// Each level assumes more of the settings.
// CHECK-DAG: inConstant has variant any-size+memory-flags, for {{.*}}2 settings in Constant
// CHECK-DAG: inConstant has variant any-size+memory-counts, for {{.*}}3 settings in Constant
// CHECK-DAG: inConstant has variant any-size+memory-values, for {{.*}}4 settings in Constant
__global__ void inConstant(int *Data) {
  apply(Constant, Data);
  // printf uses some stack, but cannot recurse.
  if (Data[threadIndex()] == 123456789)
    printf("%d\n", threadIndex());
}

// CHECK-DAG: inVariable has variant any-size+memory-counts, for {{.*}}3 settings in Variable
__global__ void inVariable(int *Data) { apply(Variable, Data); }

// CHECK-DAG: behindPointer has variant any-size+memory-counts, for {{.*}}3 settings in *arg0
__global__ void behindPointer(const Settings *Given, int *Data) {
  apply(*Given, Data);
}

// Memory that a kernel may write is not a setting.
// CHECK-DAG: changesVariable has no variant any-size+memory-flags, because it has no further settings
__global__ void changesVariable(int *Data) {
  if (threadIdx.x == 0)
    Variable.Mode = 1;
  __syncthreads();
  apply(Variable, Data);
}

// CHECK-DAG: writesAnywhere has no variant any-size+memory-flags, because it has no further settings
__global__ void writesAnywhere(const Settings *Given, int **Where, int *Data) {
  if (threadIdx.x == 0)
    **Where = 1;
  __syncthreads();
  apply(*Given, Data);
}

// The variant reads the flag even if the kernel does not.
// CHECK-DAG: farFlag has variant any-size+memory-flags, for {{.*}}1 setting in *arg0
__global__ void farFlag(const int *Flags, int *Data) {
  if (Data[threadIndex()] < 0 && Flags[1024] != 0)
    Data[threadIndex()] = 0;
  Data[threadIndex()] += 1;
}

// A variable is not the buffer that has its name.
// NOLINTNEXTLINE(readability-identifier-naming)
__device__ int arg0;
// CHECK-DAG: namesake has no variant any-size+memory-flags, because it has no further settings
__global__ void namesake(const int *In, int *Data) {
  if (threadIdx.x == 0)
    arg0 = In[1 + Data[200]];
  __syncthreads();
  if (arg0 == 2)
    Data[threadIndex()] = 0;
}

// Another kernel may set what this one waits for.
__device__ int Flag;
// CHECK-DAG: waits has no variant any-size+memory-flags, because it has no further settings
__global__ void waits(int Wait, int *Data) {
  if (Wait != 0)
    while (Flag == 0)
      __syncthreads();
  Data[threadIndex()] += 1;
}

// The goto leaves History without lifetime markers. Where the mode is 2, only
// Work is left, which has them. Elsewhere both arrays are in use at once.
// CHECK-DAG: twoArrays has variant any-size+memory-flags
__global__ void twoArrays(const int *In, int *Data) {
  const int Thread = threadIndex();
  int Result = 0;
  if (In[Thread] < 0)
    goto Done;
  int History[16];
  {
    int Work[16];
    for (int I = 0; I < 16; ++I)
      Work[I] = In[Thread + I];
    if (Constant.Mode != 2) {
      for (int I = 0; I < 16; ++I)
        History[I] = 1000 + I;
      Result = History[In[Thread + 1] & 15];
    }
    Result += Work[In[Thread + 2] & 15];
  }
Done:
  Data[Thread] = Result;
}

__global__ void set(Settings *Where, Settings Values) { *Where = Values; }

/// Each launch needs a label, but launched() would wait for this one.
static void launchSet(Settings *Where, Settings Values) {
  set<<<1, 1>>>(Where, Values);
  std::puts("set:");
}

int main(int NumWords, char ** /*Words*/) {
  int *Data = buffer<int>(128);
  int *Flags = buffer<int>(1025);
  auto *Stored = reinterpret_cast<Settings *>(buffer<int>(4));
  auto **Where = shared<int *>(1);
  *Where = &Stored->Mode;
  Settings *InVariable = nullptr;
  cudaGetSymbolAddress(reinterpret_cast<void **>(&InVariable), Variable);

  // Nothing waits between the writes and the launches that read them.
  auto LaunchAll = [&](const Settings &Values) {
    cudaMemcpyToSymbolAsync(Constant, &Values, sizeof(Values));
    inConstant<<<2, 64>>>(Data);
    launched("in a constant");
    twoArrays<<<1, 64>>>(Flags, Data);
    launched("two arrays");
    launchSet(InVariable, Values);
    inVariable<<<2, 64>>>(Data);
    launched("in a variable");
    launchSet(Stored, Values);
    behindPointer<<<2, 64>>>(Stored, Data);
    launched("behind a pointer");
    changesVariable<<<1, 128>>>(Data);
    launched("changes the variable");
    writesAnywhere<<<1, 128>>>(Stored, Where, Data);
    launched("writes anywhere");
  };
  farFlag<<<2, 64>>>(Flags, Data);
  // CHECK: long buffer: {{.*}}any-size+memory-flags
  launched("long buffer");
  if (NumWords == 1) {
    farFlag<<<2, 64>>>(buffer<int>(4), Data);
    // CHECK-NEXT: short buffer:
    // CHECK-NOT: memory-flags
    // CHECK-NEXT: in a constant: {{.*}}any-size+memory-flags
    launched("short buffer");
  }
  // CHECK: in a variable: {{.*}}any-size+memory-values
  // CHECK: behind a pointer: {{.*}}any-size+memory-values
  LaunchAll({2, 3, 7, 5});
  namesake<<<1, 64>>>(Flags, buffer<int>(256));
  launched("namesake");
  waits<<<1, 64>>>(0, Data);
  launched("waits");
  endTraining(NumWords);

  // Each of these fails one more level of the check.
  LaunchAll({2, 3, 7, 6});
  LaunchAll({2, 4, 9, 5});
  LaunchAll({1, 0, 7, 5});
  // A graph puts the trained settings back, or changes them.
  cudaStream_t Stream = nullptr;
  cudaStreamCreate(&Stream);
  for (const Settings Values : {Settings{2, 3, 7, 5}, Settings{1, 5, 3, 9}}) {
    cudaGraph_t Graph = nullptr;
    cudaGraphExec_t Ready = nullptr;
    cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(Stored, InVariable, sizeof(Values), cudaMemcpyDefault,
                    Stream);
    cudaStreamEndCapture(Stream, &Graph);
    EXPECT(cudaGraphInstantiateWithFlags(&Ready, Graph, 0) == cudaSuccess);
    cudaMemcpyToSymbol(Variable, &Values, sizeof(Values));
    EXPECT(cudaGraphLaunch(Ready, Stream) == cudaSuccess);
    behindPointer<<<2, 64, 0, Stream>>>(Stored, Data);
    launched("after a graph");
  }
  // CHECK-COUNT-2: after a graph: {{.*}}any-size+memory-values
  // The settings are the very buffer that is written.
  launchSet(Stored, {2, 3, 7, 5});
  behindPointer<<<1, 1>>>(Stored, &Stored->Mode);
  launched("in place");
}
