#include "cpu/lower/SharedLayout.h"
#include "cpu/ptx/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

static Value *readCoordinate(IRBuilderBase &B, StringRef Name) {
  const auto [Register, Axis] = Name.split('.');
  if (!is_contained({"x", "y", "z"}, Axis))
    return nullptr;
  const size_t Offset = (Axis.front() - 'x') * sizeof(uint32_t);
  Type *Word = B.getInt32Ty();
  if (Register == "tid")
    return threadField(B, Word, offsetof(Thread, Index) + Offset);
  if (Register == "ntid")
    return blockField(B, Word, offsetof(BlockFacts, Size) + Offset);
  if (Register == "ctaid")
    return blockField(B, Word, offsetof(BlockFacts, Index) + Offset);
  if (Register == "nctaid")
    return blockField(B, Word, offsetof(BlockFacts, GridSize) + Offset);
  return nullptr;
}

static Value *readLaneMask(IRBuilderBase &B, StringRef Relation) {
  Value *LaneBit = B.CreateShl(
      B.getInt32(1), threadField(B, B.getInt32Ty(), offsetof(Thread, Lane)));
  Value *Below = B.CreateSub(LaneBit, B.getInt32(1));
  Value *UpTo = B.CreateOr(Below, LaneBit);
  return StringSwitch<Value *>(Relation)
      .Case("eq", LaneBit)
      .Case("lt", Below)
      .Case("le", UpTo)
      .Case("ge", B.CreateNot(Below))
      .Case("gt", B.CreateNot(UpTo))
      .Default(nullptr);
}

Value *readSpecialRegister(IRBuilderBase &B, StringRef Name) {
  Type *Word = B.getInt32Ty();
  if (Name == "%warpsize")
    return B.getInt32(WarpWidth);
  if (!Name.consume_front("%"))
    return nullptr;
  if (Name == "laneid")
    return threadField(B, Word, offsetof(Thread, Lane));
  if (Name == "warpid")
    return threadField(B, Word, offsetof(Thread, Warp));
  if (Name == "smid")
    return B.CreateURem(blockField(B, Word, offsetof(BlockFacts, Worker)),
                        B.getInt32(NumMultiprocessors));
  if (Name == "nsmid")
    return B.getInt32(NumMultiprocessors);
  if (Name == "dynamic_smem_size")
    return blockField(B, Word, offsetof(BlockFacts, DynamicSharedBytes));
  if (Name == "reserved_smem_offset_1")
    return B.getInt32(ReservedShared.Offset);
  // These hold the upper and lower halves of the grid barrier's address.
  if (Name == "envreg1" || Name == "envreg2")
    return blockField(B, Word,
                      offsetof(BlockFacts, GridBarrier) +
                          (Name == "envreg1" ? 4 : 0));
  if (Name == "clock" || Name == "clock64" || Name == "globaltimer")
    return callHost(B, calls::nanoseconds);
  if (Name.consume_front("lanemask_") || Name.consume_front("lanemask."))
    return readLaneMask(B, Name);
  return readCoordinate(B, Name);
}

} // namespace warpheat::cpu::ptx
