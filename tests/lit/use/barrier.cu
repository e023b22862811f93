// With biased branches, stock Clang 22 merges their conditions and copies all
// that lies between them, this barrier too, to both sides of a divergent
// branch.

// RUN: %scratch && %make-profile %arch.profdata guarded '1000000 999999 999999' %clang -O3 %s
// RUN: %clang -O3 %s %device-ptx -Xclang -fprofile-instrument-use=llvm -Xclang -fprofile-instrument-use-path=%arch.profdata | grep bar.sync | count 2
// RUN: warpheat %clang -O3 %s %device-ptx -fprofile-use=%arch.profdata | grep bar.sync | count 1

extern "C" __global__ void guarded(int *Out, unsigned First, unsigned Second) {
  __shared__ int Staged[64];
  if (threadIdx.x != First)
    atomicAdd(&Staged[threadIdx.x % 64], 1);
  __syncthreads();
  if (threadIdx.x != Second)
    atomicAdd(Out, Staged[0]);
}
