// Another process sees device memory through a handle, and its writes come
// back.
//
// RUN: %scratch && warpheat --device cpu %clang -O2 %s %cudart -o app && ./app

#include "Test.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

struct Handles {
  cudaIpcMemHandle_t Plain;
  cudaMemPoolPtrExportData Pooled;
  int PoolFile;
};

} // namespace

__global__ void triple(int *Value) { *Value *= 3; }

static void useHandles() {
  Handles Given = {};
  EXPECT(read(STDIN_FILENO, &Given, sizeof(Given)) == sizeof(Given));
  void *Plain = nullptr;
  void *Pooled = nullptr;
  cudaMemPool_t Pool = nullptr;
  EXPECT(!cudaIpcOpenMemHandle(&Plain, Given.Plain,
                               cudaIpcMemLazyEnablePeerAccess));
  EXPECT(!cudaMemPoolImportFromShareableHandle(
             &Pool, &Given.PoolFile, cudaMemHandleTypePosixFileDescriptor, 0) &&
         !cudaMemPoolImportPointer(&Pooled, Pool, &Given.Pooled));
  triple<<<1, 1>>>(static_cast<int *>(Plain));
  triple<<<1, 1>>>(static_cast<int *>(Pooled));
  EXPECT(!cudaIpcCloseMemHandle(Plain) && !cudaFreeAsync(Pooled, nullptr));
  EXPECT(cudaIpcCloseMemHandle(Plain) == cudaErrorInvalidValue);
}

static void runChild(char *Program, const Handles &Given) {
  int Pipe[2];
  EXPECT(pipe(Pipe) == 0 && dup2(Pipe[0], STDIN_FILENO) == STDIN_FILENO &&
         write(Pipe[1], &Given, sizeof(Given)) == sizeof(Given));
  char *Words[] = {Program, Program, nullptr};
  pid_t Child = 0;
  int Status = 1;
  EXPECT(posix_spawn(&Child, Program, nullptr, nullptr, Words, environ) == 0 &&
         waitpid(Child, &Status, 0) == Child && Status == 0);
}

static int valueAt(const void *Address) {
  int Value = 0;
  EXPECT(!cudaMemcpy(&Value, Address, sizeof(int), cudaMemcpyDeviceToHost));
  return Value;
}

int main(int NumWords, char **Words) {
  if (NumWords > 1) {
    useHandles();
    return 0;
  }
  cudaMemPoolProps Wanted = {};
  Wanted.allocType = cudaMemAllocationTypePinned;
  Wanted.handleTypes = cudaMemHandleTypePosixFileDescriptor;
  Wanted.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t Pool = nullptr;
  void *Plain = nullptr;
  void *Pooled = nullptr;
  EXPECT(!cudaMalloc(&Plain, sizeof(int)) &&
         !cudaMemPoolCreate(&Pool, &Wanted) &&
         !cudaMallocAsync(&Pooled, sizeof(int), Pool, nullptr));

  // One is written before it is shared, and the other afterwards.
  Handles Made = {};
  EXPECT(!cudaMemset(Plain, 5, 1) && !cudaIpcGetMemHandle(&Made.Plain, Plain));
  EXPECT(!cudaMemPoolExportToShareableHandle(&Made.PoolFile, Pool,
                                             Wanted.handleTypes, 0) &&
         !cudaMemPoolExportPointer(&Made.Pooled, Pooled) &&
         !cudaMemset(Pooled, 7, 1));
  runChild(Words[0], Made);
  EXPECT(valueAt(Plain) == 3 * 5 && valueAt(Pooled) == 3 * 7);

  // A handle dies with its memory.
  EXPECT(!cudaFree(Plain) &&
         cudaIpcOpenMemHandle(&Plain, Made.Plain, 0) == cudaErrorInvalidValue);
}
