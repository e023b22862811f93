#ifndef WARPHEAT_PROFILE_KERNELEFFECTS_H
#define WARPHEAT_PROFILE_KERNELEFFECTS_H

#include <string>

namespace warpheat {

/// What a kernel, or anything that it calls, may do besides writing to the
/// buffers that it is given. That decides whether a launch can be repeated and
/// undone, and how closely the results of two launches must agree.
struct KernelEffects {
  /// Why the kernel's launches cannot be repeated, or empty if they can.
  std::string Unrepeatable;
  /// The kernel may wait for another block, another kernel or the host.
  bool MayWait = false;
  bool UsesHeap = false;
  bool Prints = false;
  bool WritesVariables = false;
  /// The kernel writes through a pointer that does not come from its arguments.
  bool WritesIndirectly = false;
  bool UsesFloats = false;
  /// The kernel adds floats atomically, and computes nothing from those sums.
  bool SumsFloats = false;
  /// The order of the kernel's other atomics may change its results.
  bool OrderMatters = false;

  /// Adds the effects of the same kernel as another compile saw it.
  void add(const KernelEffects &Other) {
    if (Unrepeatable.empty())
      Unrepeatable = Other.Unrepeatable;
    MayWait |= Other.MayWait;
    UsesHeap |= Other.UsesHeap;
    Prints |= Other.Prints;
    WritesVariables |= Other.WritesVariables;
    WritesIndirectly |= Other.WritesIndirectly;
    UsesFloats |= Other.UsesFloats;
    SumsFloats |= Other.SumsFloats;
    OrderMatters |= Other.OrderMatters;
  }

  void members(auto &Map) {
    Map("unrepeatable", Unrepeatable);
    Map("may_wait", MayWait);
    Map("uses_heap", UsesHeap);
    Map("prints", Prints);
    Map("writes_variables", WritesVariables);
    Map("writes_indirectly", WritesIndirectly);
    Map("uses_floats", UsesFloats);
    Map("sums_floats", SumsFloats);
    Map("order_matters", OrderMatters);
  }
};

} // namespace warpheat

#endif
