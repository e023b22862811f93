// Functions that run over the same inputs on the host and, under CUDA, on the
// device. As C++ it is what stock Clang can cover.

#ifdef __CUDA__
#include "Test.h"
#define BOTH __host__ __device__
#else
#define BOTH
#endif

#define IS_ODD(Number) ((Number) % 2 != 0)

template <typename T> BOTH T limited(T Value, T Most) {
  return Value > Most ? Most : Value;
}

BOTH static int classify(int Number) {
  int Steps = 0;
  if ((Number > 10 && IS_ODD(Number)) || Number == 4 || Number > 1000)
    Steps = 1;
  for (int Rest = Number; Rest > 1; Rest /= 3) {
    if (Rest % 5 == 0)
      continue;
    if (Rest == 17)
      break;
    ++Steps;
  }
  switch (Number % 4) {
  case 0:
    return limited(Steps, 2);
  case 7:
    return -1;
  default:
    return Steps + static_cast<int>(limited(0.5 * Number, 100.0));
  }
}

#ifdef __CUDA__
__global__ void classifyAll(int *Out) {
  const int I = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  Out[I] = classify(I);
}
#endif

int main() {
  int Sum = 0;
  for (int I = 0; I < 150; ++I)
    Sum += classify(I);
#ifdef __CUDA__
  classifyAll<<<3, 50>>>(shared<int>(150));
  finish();
#endif
  return Sum > 0 ? 0 : 1;
}
