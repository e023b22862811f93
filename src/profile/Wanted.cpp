#include "profile/Wanted.h"

#include "profile/Propose.h"

using namespace llvm;

namespace warpheat {

Candidates wantedVariants(const Profile &Contents, StringRef Target,
                          VariantSet Which) {
  Candidates Wanted;
  if (Which == VariantSet::All)
    Wanted = propose(launchFacts(Contents));
  const std::optional<Tuning> &Tuned = Contents.find(Target)->second.Tuned;
  if (!Tuned)
    return Wanted;
  const bool BuildsTwins = Which == VariantSet::Twins;
  for (const KernelResult &Kernel : Tuned->Kernels) {
    if (BuildsTwins && !Kernel.Variants.empty())
      Wanted[Kernel.Name].push_back({.Name = abi::ReferenceName, .Twin = true});
    for (Candidate Kept : Kernel.Variants) {
      Kept.Twin = BuildsTwins;
      Kept.Chosen = !BuildsTwins && Which != VariantSet::Trials;
      std::vector<Candidate> &Own = Wanted[Kernel.Name];
      const auto Same = find_if(
          Own, [&](const Candidate &Other) { return Other.Name == Kept.Name; });
      (Same == Own.end() ? Own.emplace_back() : *Same) = std::move(Kept);
    }
  }
  return Wanted;
}

} // namespace warpheat
