// Only 58 of a kernel's arguments and members are recorded. Those that steer it
// and its pointers are among them, wherever they lie.
//
// REQUIRES: nvcc
// RUN: %scratch && %nvcc -ptx %s -o kernel.ptx
// RUN: %lift-ptx --describe kernel.ptx | tr -d ' \n' | FileCheck %s
//
// The last five members leave room for 53 weights, up to the offset 52 * 4.
// CHECK: {"at":[0,208,4,1]},{"at":[0,280,4,0]},{"at":[0,284,4,0]},
// CHECK-SAME: {"at":[0,288,4,0]},{"at":[0,292,4,0]},{"at":[0,296,8,2]}]
//
// The flag, the trip count and the divisor steer it. The addend does not.
// CHECK-SAME: "steering":["arg0+284:i32","arg0+288:i32","arg0+292:i32"]

struct Job {
  float Weights[70];
  int Added;
  int Mode;
  int Rounds;
  unsigned Divisor;
  float *Out;
};

extern "C" __global__ void weigh(Job Given) {
  const unsigned Start = (threadIdx.x / Given.Divisor) + Given.Added;
  auto Sum = static_cast<float>(Start);
#pragma unroll
  for (const float Weight : Given.Weights)
    Sum = (Sum * Sum) + Weight;
  for (int Round = 0; Round < Given.Rounds; ++Round)
    Sum *= Sum;
  if (Given.Mode == 2)
    Given.Out[threadIdx.x] = Sum;
}
