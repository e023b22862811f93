#ifndef WARPHEAT_TUNE_TIMER_PLAN_H
#define WARPHEAT_TUNE_TIMER_PLAN_H

#include "abi/Launches.h"

#include <istream>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace warpheat {

/// A setting in memory, with the members of a MemoryField.
struct PlannedSetting {
  std::string Name;
  std::string Variable;
  abi::Field Pointer = {};
  uint64_t Offset = 0;
  uint64_t Size = 0;
};

/// What the compiler found out about a kernel; see profile/KernelEffects.h.
struct KernelPlan {
  bool Unrepeatable = false;
  bool Prints = false;
  bool WritesVariables = false;
  bool WritesIndirectly = false;
  bool OrderMatters = false;
  /// The pointer arguments through which the kernel may read, and then those
  /// through which it only writes.
  std::vector<abi::Field> Pointers;
  std::vector<abi::Field> Outputs;
  /// The numbers in memory whose values are to be recorded.
  std::vector<PlannedSetting> Settings;
  /// The variants not to try, such as those that have crashed in an earlier
  /// run.
  std::set<std::string> LeftOut;
  /// The launches, numbered from 1, on which an earlier run saw results differ.
  std::set<uint64_t> Differed;
};

/// What `optimize` asks of a run with rehearsals. Its file has a line for each
/// fact, whose first word names the fact; tune/RehearsalRun.cpp writes it.
struct Plan {
  static Plan read(std::istream &File);

  /// Deadlines, in seconds since 1970. A kind of launch that has been sampled
  /// is sampled again until RepeatUntil. Its first sample may come until
  /// StopAt.
  double RepeatUntil = std::numeric_limits<double>::infinity();
  double StopAt = std::numeric_limits<double>::infinity();
  /// How long, in seconds, earlier work may keep the GPU busy.
  double Backlog = 10;
  /// Whether some kernel uses the device heap, which cannot be saved.
  bool HasHeap = false;
  std::map<std::string, KernelPlan> Kernels;
};

} // namespace warpheat

#endif
