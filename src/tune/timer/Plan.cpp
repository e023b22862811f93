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
  if (PlannedSetting Next;
      Fact == "setting" && File >> Next.Name >> Next.Variable >>
                               Next.Pointer.Argument >> Next.Pointer.Offset >>
                               Next.Offset >> Next.Size)
    Kernel.Settings.push_back(Next);
  if (std::string Variant; Fact == "leave-out" && File >> Variant)
    Kernel.LeftOut.insert(Variant);
  if (uint64_t Launch = 0; Fact == "doubtful" && File >> Launch)
    Kernel.Doubtful.insert(Launch);
}

Plan Plan::read(std::istream &File) {
  Plan Read;
  std::string Kernel;
  for (std::string Fact; File >> Fact;) {
    if (Fact == "times")
      File >> Read.RepeatUntil >> Read.StopAt >> Read.Backlog;
    else if (Fact == "heap")
      Read.HasHeap = true;
    else if (Fact == "kernel")
      File >> Kernel;
    else
      readFact(File, Fact, Read.Kernels[Kernel]);
  }
  return Read;
}

} // namespace warpheat
