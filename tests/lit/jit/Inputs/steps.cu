// One block of 64 threads runs `steps`. The loop has 0, 1, 2 or 3 trips in 16
// threads each, which makes 96, and each thread tests its condition once more.
// The results add up to (0 + ... + 31) + 32 + 2 * 96 = 720.

#ifdef SEPARATE
__device__ int halve(int Value);
#else
#include "halve.cu" // NOLINT(bugprone-suspicious-include)
#endif

extern "C" __global__ void steps(int *Out) { // runs 64
  const unsigned Me = threadIdx.x;           // runs 64
  int Sum = Out[Me] + 1;                     // runs 64
  if (Me % 2 == 0)                           // runs 64
    Sum = halve(static_cast<int>(Me));       // runs 32
  for (unsigned K = 0; K < Me % 4; ++K)      // runs 160
    Sum += 2;                                // runs 96
  if (Me > 100)                              // runs 64
    Sum = -1;                                // runs 0
  Out[Me] = Sum;                             // runs 64
}
