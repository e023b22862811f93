#include "tune/timer/Plan.h"

namespace warpheat {

static void readFact(std::istream &File, const std::string &Fact,
                     KernelPlan &Kernel) {
  Kernel.Unrepeatable |= Fact == "unrepeatable";
  Kernel.Prints |= Fact == "prints";
  Kernel.WritesVariables |= Fact == "writes-variables";
  Kernel.WritesIndirectly |= Fact == "writes-indirectly";
  Kernel.OrderMatters |= Fact == "order-matters";
  if (abi::Field Pointer = {}; (Fact == "pointer" || Fact == "output") &&
                               File >> Pointer.Argument >> Pointer.Offset)
    (Fact == "output" ? Kernel.Outputs : Kernel.Pointers).push_back(Pointer);
  if (PlannedSetting Setting;
      Fact == "setting" &&
      File >> Setting.Name >> Setting.Variable >> Setting.Pointer.Argument >>
          Setting.Pointer.Offset >> Setting.Offset >> Setting.Size)
    Kernel.Settings.push_back(Setting);
  if (std::string Variant; Fact == "leave-out" && File >> Variant)
    Kernel.LeftOut.insert(Variant);
  if (uint64_t Launch = 0; Fact == "differed" && File >> Launch)
    Kernel.Differed.insert(Launch);
}

Plan Plan::read(std::istream &File) {
  Plan Parsed;
  std::string Kernel;
  for (std::string Fact; File >> Fact;) {
    if (Fact == "times")
      File >> Parsed.RepeatUntil >> Parsed.StopAt >> Parsed.Backlog;
    else if (Fact == "heap")
      Parsed.HasHeap = true;
    else if (Fact == "kernel")
      File >> Kernel;
    else
      readFact(File, Fact, Parsed.Kernels[Kernel]);
  }
  return Parsed;
}

} // namespace warpheat
