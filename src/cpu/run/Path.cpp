#include "cpu/run/Path.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat::cpu {

void Path::update(const ProgramPoint &Innermost) {
  // A caller cannot advance during a call, so the callers of an unchanged point
  // are unchanged too.
  SmallVector<const ProgramPoint *> Changed;
  const ProgramPoint *Unchanged = &Innermost;
  for (; Unchanged && Unchanged->EndInPath == 0; Unchanged = Unchanged->Caller)
    Changed.push_back(Unchanged);
  Entries.resize(Unchanged ? Unchanged->EndInPath : 0);
  for (const ProgramPoint *Copied : reverse(Changed)) {
    for (const uint64_t Ordinal : Copied->ordinals())
      Entries.push_back(
          {Ordinal, hash_combine(Entries.empty() ? 0 : Entries.back().HashSoFar,
                                 Ordinal)});
    Copied->EndInPath = Entries.size();
  }
}

std::strong_ordering Path::compare(const Path &Other) const {
  const size_t Shorter = std::min(Entries.size(), Other.Entries.size());
  auto AgreeUpTo = [&](size_t Index) {
    return Entries[Index].HashSoFar == Other.Entries[Index].HashSoFar;
  };
  if (Shorter == 0 || AgreeUpTo(Shorter - 1))
    return Entries.size() <=> Other.Entries.size();
  const size_t FirstDifference = *partition_point(seq(Shorter), AgreeUpTo);
  return Entries[FirstDifference].Ordinal <=>
         Other.Entries[FirstDifference].Ordinal;
}

} // namespace warpheat::cpu
