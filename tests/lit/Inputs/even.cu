// Each letter of the argument is an action: l launches 64 threads, of which 32
// take a branch; r resets; u resets past the hooks; f forks; t traps; k is
// killed; d dumps counts; z discards them; n launches and prints the error.

#include "Test.h"
#include "warpheat.h"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

extern "C" __attribute__((weak)) int unseenReset();

extern "C" __global__ void even(unsigned *Out) {
  if (threadIdx.x % 2 == 0)
    atomicAdd(Out, 1);
}

__global__ void trap() { __trap(); }

static void perform(char Action) {
  switch (Action) {
  case 'l':
    return even<<<1, 64>>>(shared<unsigned>(1));
  case 'r':
    EXPECT(cudaDeviceReset() == cudaSuccess);
    return;
  case 'u':
    EXPECT(unseenReset() == cudaSuccess);
    return;
  case 'f':
    if (fork() == 0)
      std::exit(0);
    wait(nullptr);
    return;
  case 't':
    return trap<<<1, 1>>>();
  case 'k':
    EXPECT(std::raise(SIGKILL) == 0);
    return;
  case 'd':
    EXPECT(warpheat_dump_counts() == 0);
    return;
  case 'z':
    EXPECT(warpheat_reset_counts() == 0);
    return;
  case 'n':
    even<<<1, 64>>>(nullptr);
    std::printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    return;
  default:
    return;
  }
}

int main(int Count, char **Words) {
  for (const char *Action = Count > 1 ? Words[1] : "l"; *Action; ++Action)
    perform(*Action);
}
