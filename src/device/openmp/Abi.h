// The layouts that Clang 22 and its libomptarget give a device runtime.

#ifndef WARPHEAT_DEVICE_OPENMP_ABI_H
#define WARPHEAT_DEVICE_OPENMP_ABI_H

#include <stddef.h>
#include <stdint.h>

namespace warpheat::openmp {

/// A place in the source. Most calls take one, and then a thread's number;
/// neither is needed.
struct Place;

enum class Mode : uint8_t {
  /// One thread runs the team's sequential code, and the others wait for work.
  Generic = 1,
  /// All threads run it, since it only leads to one parallel construct.
  Spmd = 2,
  /// It was generic, until the optimizer guarded its side effects.
  MadeSpmd = 3
};

/// The start of each kernel's constant record.
struct KernelEnvironment {
  /// False if the optimizer has put the workers' loop in the kernel.
  bool NeedsWorkerLoop;
  bool MayNest;
  Mode Runs;
};

/// Fresh for each launch of a kernel that reduces across teams.
struct LaunchEnvironment {
  uint32_t FinishedTeams;
  uint32_t Unused;
  void *Records;
};

/// libomptarget fills it in, and checks its size.
struct DeviceEnvironment {
  uint32_t DebugKind;
  uint32_t NumDevices;
  uint32_t DeviceNumber;
  uint32_t DynamicSharedBytes;
  uint64_t TicksPerSecond;
  const void *IndirectTargets;
  uint64_t NumIndirectTargets;
  uint64_t HardwareThreads;
};

enum class Schedule : uint8_t {
  StaticChunks = 33,
  Static = 34,
  Dynamic = 35,
  Guided = 36,
  Runtime = 37,
  Auto = 38,
  TeamChunks = 91,
  Teams = 92
};

/// Modifiers are in the high bits, and ask for nothing that is not done anyway.
inline Schedule scheduleOf(int32_t Code) { return static_cast<Schedule>(Code); }

} // namespace warpheat::openmp

#endif
