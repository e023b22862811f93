#include "cpu/lower/Counters.h"

#include "abi/Manifest.h"
#include "cpu/Vendor.h"
#include "cpu/lower/Emit.h"
#include "ptx/CounterCode.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat::cpu {

TableLayout::TableLayout(const Module &M) {
  // HIP's table is a part of the module's symbol.
  const StringRef TableName = Vendor::of(M).IsAmd
                                  ? StringRef(abi::ModuleSymbolPrefix)
                                  : StringRef(warpheat::ptx::TableName);
  uint64_t Offset = 0;
  for (const GlobalVariable &Variable : M.globals()) {
    if (!Variable.getName().contains(TableName))
      continue;
    Offsets[Variable.getName()] = Offset;
    Offset += alignDown(M.getDataLayout()
                            .getTypeAllocSize(Variable.getValueType())
                            .getFixedValue(),
                        sizeof(uint64_t));
  }
}

void redirectCounters(Function &F, const TableLayout &Layout) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Update = dyn_cast<AtomicRMWInst>(&I);
    if (!Update || Update->getOperation() != AtomicRMWInst::Add ||
        !Update->use_empty())
      continue;
    Value *Slot = Update->getPointerOperand();
    auto *Table = dyn_cast<GlobalVariable>(
        const_cast<Value *>(getUnderlyingObjectAggressive(Slot)));
    const auto *Entry =
        Table ? Layout.Offsets.find(Table->getName()) : Layout.Offsets.end();
    if (Entry == Layout.Offsets.end())
      continue;
    IRBuilder<> B(Update);
    Value *OffsetInTable = B.CreatePtrDiff(
        B.getInt8Ty(), Slot,
        B.CreatePointerBitCastOrAddrSpaceCast(Table, Slot->getType()));
    Value *Copy = B.CreatePtrAdd(
        blockField(B, B.getPtrTy(), offsetof(BlockFacts, Counts)),
        B.CreateAdd(OffsetInTable, B.getInt64(Entry->second)));
    B.CreateStore(B.CreateAdd(B.CreateLoad(Update->getType(), Copy),
                              Update->getValOperand()),
                  Copy);
    Update->eraseFromParent();
  }
}

} // namespace warpheat::cpu
