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
  /// Records that the device has run a kernel, which may be this library's.
  void (*NoteLaunch)(int Device);
  /// Returns false if counts were lost.
  bool (*Drain)(const DrainRequest &Request);
};

/// The state that all peers share. abi::RuntimeNote has the version of this
/// layout.
struct Process {
  /// Launches hold this shared. It is held exclusively to empty a table that
  /// kernels may use again.
  os::SharedMutex Launching;
  /// Guards the other members, and the state of each peer.
  os::Mutex Lock;
  Peer *Peers;
  /// True if every peer knows that the device has counts. It is read without
  /// the lock.
  bool Noted[MaxDevices];
  /// The context that each device had when it was noted, or zero.
  uint64_t Contexts[MaxDevices];
};

/// Returns the shared state, and creates it if this is the first runtime. Call
/// it from a constructor, since the loader runs those one at a time.
Process &joinProcess();

} // namespace warpheat::runtime

#endif
