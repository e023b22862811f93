#include "cpu/run/Path.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat::cpu {

void Path::update(const Place &Innermost) {
  // A caller cannot move on while its callee is there, so the places above an
  // unchanged one are unchanged too.
  SmallVector<const Place *> Changed;
  const Place *Unchanged = &Innermost;
  for (; Unchanged && Unchanged->EndInPath == 0; Unchanged = Unchanged->Caller)
    Changed.push_back(Unchanged);
  Entries.resize(Unchanged ? Unchanged->EndInPath : 0);
  for (const Place *Copied : reverse(Changed)) {
    for (const uint64_t Step : Copied->steps())
      Entries.push_back(
          {Step,
           hash_combine(Entries.empty() ? 0 : Entries.back().HashSoFar, Step)});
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
  const size_t Parting = *partition_point(seq(Shorter), AgreeUpTo);
  return Entries[Parting].Step <=> Other.Entries[Parting].Step;
}

} // namespace warpheat::cpu
