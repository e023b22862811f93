#include "cpu/lower/SharedLayout.h"

#include "cpu/run/Stop.h"

using namespace llvm;

namespace warpheat::cpu {

static constexpr uint64_t DynamicRoom = 1 << 20;
/// Separates variables, so that overrunning one does not land in the next.
static constexpr uint64_t Gap = 4096;

SharedLayout::SharedLayout(const Module &M) {
  uint64_t End = DynamicSharedOffset + DynamicRoom;
  for (const GlobalVariable &Variable : M.globals()) {
    if (!isShared(Variable) || Variable.isDeclaration())
      continue;
    const DataLayout &Sizes = M.getDataLayout();
    Indices[Variable.getName()] = Ranges.size();
    Ranges.push_back(
        {alignTo(End + Gap,
                 std::max(Align(16), Sizes.getPreferredAlign(&Variable))),
         Sizes.getTypeAllocSize(Variable.getValueType())});
    End = Ranges.back().Offset + Ranges.back().Size;
  }
  if (End > SharedWindowBytes)
    stop(M.getSourceFileName() +
         ": its kernels' shared variables add up to more than the CPU "
         "device's " +
         Twine(SharedWindowBytes >> 20) + " MiB; split the file");
}

const SharedRange *SharedLayout::find(StringRef Variable) const {
  const auto Entry = Indices.find(Variable);
  return Entry == Indices.end() ? nullptr : &Ranges[Entry->second];
}

} // namespace warpheat::cpu
