#ifndef WARPHEAT_RUNTIME_PROCESS_H
#define WARPHEAT_RUNTIME_PROCESS_H

#include "runtime/Drain.h"
#include "runtime/System.h"

namespace warpheat::runtime {

constexpr int MaxDevices = 1024;

/// The runtime of one executable or shared library. It alone can reach that
/// library's modules, since it may have a cudart of its own.
struct Peer {
  Peer *Next;
  /// The device has run a kernel, which may be one of this library's.
  void (*NoteLaunch)(int Device);
  /// False if counts were lost.
  bool (*Drain)(const Occasion &Now);
};

/// What they share. abi::RuntimeNote has the version of this layout.
struct Process {
  /// Launches share it. It is held alone to empty a table that kernels may use
  /// again.
  os::SharedMutex Launching;
  /// Guards the rest, and the state of each peer.
  os::Mutex Lock;
  Peer *Peers;
  /// Every peer knows that the device has counts. Read without the lock.
  bool Noted[MaxDevices];
  /// Of each device when it was noted; or zero.
  uint64_t Contexts[MaxDevices];
};

/// For a constructor, which the loader runs alone.
Process &joinProcess();

} // namespace warpheat::runtime

#endif
