// The counts are written by Warpheat's runtime, which the program carries. Its
// exit handler is not enough after a stop. It is installed only once a launch
// has returned, and it runs after handlers of the program that may never end.
// So the CPU device finds the runtimes as they find each other, by their ELF
// note, and drains them first.

#include "cpu/cudart/SaveCounts.h"

#include "abi/CpuImage.h"
#include "cpu/cudart/Device.h"
#include "cpu/run/Interrupt.h"
#include "runtime/linux/Notes.h"

using namespace llvm;
using namespace warpheat;

static void drain(runtime::Process &Shared, int CurrentDevice) {
  // Locking fails if this thread already holds the lock, which means that it
  // stopped in the middle of a drain.
  if (!Shared.Lock.lock())
    return;
  for (const runtime::Peer *Peer = Shared.Peers; Peer; Peer = Peer->Next) {
    Peer->NoteLaunch(CurrentDevice);
    for (int Device = 0; Device < cpu::numDevices(); ++Device)
      Peer->Drain({runtime::DrainRequest::Exit, Device, nullptr});
  }
  // An exit handler may launch another kernel, which must be noted again.
  std::ranges::fill(Shared.Noted, false);
  Shared.Lock.unlock();
}

void cpu::saveLoadedCounts() {
  runtime::Process *Shared = runtime::findProcess(abi::RuntimeKind::CudaDriver);
  if (!Shared || !Shared->Lock.lock())
    return;
  for (const runtime::Peer *Peer = Shared->Peers; Peer; Peer = Peer->Next)
    for (int Context = 0; Context < runtime::MaxDevices; ++Context)
      Peer->Drain({runtime::DrainRequest::Dump, Context, nullptr});
  std::ranges::fill(Shared->Noted, false);
  std::ranges::fill(Shared->Contexts, 0);
  Shared->Lock.unlock();
}

void cpu::saveDeviceCounts() {
  RuntimeMutex::unlockAll();
  saveLoadedCounts();
  int CurrentDevice = 0;
  if (cudaGetDevice(&CurrentDevice) != cudaSuccess)
    return;
  for (const auto Kind : {abi::RuntimeKind::Cuda, abi::RuntimeKind::Hip})
    if (runtime::Process *Shared = runtime::findProcess(Kind))
      drain(*Shared, CurrentDevice);
}

__attribute__((visibility("default"))) void __warpheat_cpu_interrupt() {
  // A forked child has none of the threads that ran a kernel.
  if (cpu::checkDevice(0) == cudaSuccess)
    cpu::interruptKernels();
}
