// Each letter of the argument is a step: l launches 64 threads, of which 32
// take a branch; r resets; f forks; t traps; n launches and prints the error
// code.

#include "Test.h"

#include <sys/wait.h>
#include <unistd.h>

extern "C" __global__ void even(unsigned *Out) {
  if (threadIdx.x % 2 == 0)
    atomicAdd(Out, 1);
}

__global__ void trap() { __trap(); }

int main(int Count, char **Words) {
  for (const char *Step = Count > 1 ? Words[1] : "l"; *Step; ++Step) {
    if (*Step == 'l') {
      even<<<1, 64>>>(shared<unsigned>(1));
    } else if (*Step == 'r') {
      EXPECT(cudaDeviceReset() == cudaSuccess);
    } else if (*Step == 'f') {
      if (fork() == 0)
        return 0;
      wait(nullptr);
    } else if (*Step == 't') {
      trap<<<1, 1>>>();
    } else if (*Step == 'n') {
      even<<<1, 64>>>(nullptr);
      std::printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    }
  }
}
