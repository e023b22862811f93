// A program for stand-in-hip.cpp. It needs no HIP header, so it compiles for
// any host. Each letter of the argument is an action: l launches 2 blocks of 64
// threads, and s does so in a stream of device 1; 0 and 1 choose a device; n
// makes a failing launch and prints the error; r resets; d dumps; m loads
// module.co, launches 100 threads and unloads it; o calls a second copy of this
// file, built with KERNEL as its kernel's name, if OTHER is defined; b launches
// on a buffer and prints whether the result is right; x launches in a stream
// and destroys it; c launches while another stream is being captured.

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
#include "warpheat.h"

struct dim3 {
  unsigned X, Y = 1, Z = 1;
  dim3(unsigned X) : X(X) {}
};
using Size = decltype(sizeof(0));

extern "C" {
int __hipPushCallConfiguration(dim3 Grid, dim3 Block, Size Shared = 0,
                               void *Stream = nullptr);
int hipLaunchKernel(const void *Kernel, dim3 Grid, dim3 Block, void **Arguments,
                    Size Shared, void *Stream);
int hipDeviceReset();
int hipGetLastError();
int hipMalloc(int **Start, Size Bytes);
int hipModuleGetFunction(void **Kernel, void *Module, const char *Name);
int hipModuleLaunchKernel(void *Kernel, unsigned GridX, unsigned GridY,
                          unsigned GridZ, unsigned BlockX, unsigned BlockY,
                          unsigned BlockZ, unsigned Shared, void *Stream,
                          void **Arguments, void **Extra);
int hipModuleLoad(void **Module, const char *Path);
int hipModuleUnload(void *Module);
int hipSetDevice(int Device);
int hipStreamBeginCapture(void *Stream, int Mode);
int hipStreamDestroy(void *Stream);
int hipStreamEndCapture(void *Stream, void **Graph);
int puts(const char *Line);
void other();

#ifdef KERNEL
__attribute__((global)) void KERNEL(int *Out, int Value) { *Out = Value; }
void other() { KERNEL<<<2, 64>>>(nullptr, 3); }
#else
__attribute__((global)) void fill(int *Out, int Value) {
#ifdef WAITS
  while (*static_cast<volatile int *>(Out) < 0) {
  }
#endif
  *Out = Value;
}

static void perform(char Action) {
  void *Module = nullptr;
  void *Kernel = nullptr;
  int *Buffer = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *Stream = reinterpret_cast<void *>(20);
  switch (Action) {
  case 'b':
    hipMalloc(&Buffer, sizeof(int));
    fill<<<2, 64>>>(Buffer, 7);
    puts(*Buffer == 7 ? "right" : "wrong");
    return;
  case 'x':
    fill<<<2, 64, 0, Stream>>>(nullptr, 7);
    hipStreamDestroy(Stream);
    return;
  case 'c':
    hipStreamBeginCapture(Stream, 0);
    fill<<<2, 64>>>(nullptr, 7);
    hipStreamEndCapture(Stream, nullptr);
    return;
  case 'l':
    return fill<<<2, 64>>>(nullptr, 7);
  case 's':
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return fill<<<2, 64, 0, reinterpret_cast<void *>(11)>>>(nullptr, 7);
  case 'n':
    fill<<<2, 0>>>(nullptr, 7);
    puts(hipGetLastError() == 9 ? "its own error" : "another error");
    return;
  case 'r':
    hipDeviceReset();
    return;
  case 'd':
    puts(warpheat_dump_counts() == 0 ? "dumped" : "not dumped");
    return;
  case 'm':
    hipModuleLoad(&Module, "module.co");
    hipModuleGetFunction(&Kernel, Module, "loaded");
    hipModuleLaunchKernel(Kernel, 1, 1, 1, 100, 1, 1, 0, nullptr, nullptr,
                          nullptr);
    hipModuleUnload(Module);
    return;
#ifdef OTHER
  case 'o':
    return other();
#endif
  default:
    hipSetDevice(Action - '0');
  }
}

#endif
}

#ifndef KERNEL
int main(int /*Count*/, char **Words) {
  for (const char *Action = Words[1]; *Action; ++Action)
    perform(*Action);
}
#endif
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
