// The layouts that Clang 22 and its libomptarget give a device runtime.

#ifndef WARPHEAT_DEVICE_OPENMP_ABI_H
#define WARPHEAT_DEVICE_OPENMP_ABI_H

#include <stddef.h>
#include <stdint.h>

namespace warpheat::openmp {

/// OpenMP's ident_t, a source location. Most entry points take one, followed by
/// a thread number; this runtime needs neither.
struct Ident;

enum class Mode : uint8_t {
  /// One thread runs the team's sequential code, and the others wait for work.
  Generic = 1,
  /// All threads run the sequential code, since it only leads to one parallel
  /// construct.
  Spmd = 2,
  /// The optimizer converted a generic kernel to SPMD by guarding its side
  /// effects.
  GenericSpmd = 3
};

/// The start of each kernel's constant record.
struct KernelEnvironment {
  /// False if the optimizer has put the workers' loop in the kernel.
  bool NeedsWorkerLoop;
  bool MayNest;
  Mode ExecMode;
};

/// Each launch of a kernel that reduces across teams gets a new one of these.
struct LaunchEnvironment {
  uint32_t FinishedTeams;
  uint32_t Unused;
  void *Records;
};

/// libomptarget fills in this structure, and checks its size.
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

/// Drops the schedule's modifiers, which are in the high bits. This runtime
/// satisfies them all anyway.
inline Schedule scheduleOf(int32_t Code) { return static_cast<Schedule>(Code); }

} // namespace warpheat::openmp

#endif
