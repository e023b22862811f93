#include "profile/VariantSet.h"

#include "profile/Propose.h"

using namespace llvm;

namespace warpheat {

Candidates variantsToBuild(const Profile &Contents, StringRef Target,
                           VariantSet Set) {
  Candidates ToBuild;
  if (Set == VariantSet::All)
    ToBuild = propose(launchFacts(Contents));
  const std::optional<Tuning> &Tuned = Contents.find(Target)->second.Tuned;
  if (!Tuned)
    return ToBuild;
  const bool BuildsTwins = Set == VariantSet::Twins;
  for (const KernelResult &Kernel : Tuned->Kernels) {
    if (BuildsTwins && !Kernel.Variants.empty())
      ToBuild[Kernel.Name].push_back(
          {.Name = abi::ReferenceName, .Twin = true});
    for (Candidate Kept : Kernel.Variants) {
      Kept.Twin = BuildsTwins;
      Kept.Chosen = !BuildsTwins && Set != VariantSet::Trials;
      std::vector<Candidate> &Variants = ToBuild[Kernel.Name];
      const auto Same = find_if(Variants, [&](const Candidate &Other) {
        return Other.Name == Kept.Name;
      });
      (Same == Variants.end() ? Variants.emplace_back() : *Same) =
          std::move(Kept);
    }
  }
  return ToBuild;
}

} // namespace warpheat
