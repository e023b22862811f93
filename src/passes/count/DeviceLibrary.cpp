#include "passes/count/DeviceLibrary.h"

#include "passes/openmp/OpenMp.h"
#include "passes/target/Bitcode.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral TableName = "__warpheat_table";
static constexpr StringLiteral ShardAddressName = "__warpheat_shard";
static constexpr Align CacheLine = Align::Constant<128>();

PointerType *DeviceLibrary::tablePointerType() const {
  return PointerType::get(M.getContext(), Target.globalAddressSpace());
}

GlobalVariable *DeviceLibrary::declaredTable() const {
  if (GlobalVariable *Table = M.getNamedGlobal(TableName))
    return Table;
  return new GlobalVariable(
      M, ArrayType::get(Type::getInt8Ty(M.getContext()), 0),
      /*isConstant=*/false, GlobalValue::ExternalLinkage, nullptr, TableName,
      nullptr, GlobalValue::NotThreadLocal, Target.globalAddressSpace());
}

Value *DeviceLibrary::call(Builder &B, StringRef Name, Type *Result,
                           ArrayRef<Value *> Arguments) const {
  const auto Types =
      map_to_vector(Arguments, [](Value *V) { return V->getType(); });
  CallInst *Call = B.CreateCall(
      M.getOrInsertFunction(Name, FunctionType::get(Result, Types, false)),
      Arguments);
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

Value *DeviceLibrary::activeLanes(Builder &B) const {
  return call(B, "__warpheat_active_lanes", B.getInt64Ty());
}

Value *DeviceLibrary::rank(Builder &B, Value *Lanes) const {
  return call(B, "__warpheat_rank", B.getInt32Ty(), Lanes);
}

Value *DeviceLibrary::any(Builder &B, Value *Lanes, Value *Condition) const {
  return call(B, "__warpheat_any", B.getInt1Ty(), {Lanes, Condition});
}

Value *DeviceLibrary::differ(Builder &B, Value *Lanes, Value *Value) const {
  return call(B,
              Value->getType()->isIntegerTy(1) ? "__warpheat_disagree"
                                               : "__warpheat_differ",
              B.getInt1Ty(), {Lanes, Value});
}

Value *DeviceLibrary::sum(Builder &B, Value *Lanes, Value *Value) const {
  return call(B,
              Target.hasWarpSum(*B.GetInsertBlock()->getParent())
                  ? "__warpheat_sum_in_hardware"
                  : "__warpheat_sum_by_shuffles",
              B.getInt32Ty(), {Lanes, Value});
}

Value *DeviceLibrary::addIf(Builder &B, Value *Word, Value *Condition,
                            Value *Amount) const {
  if (Word->getType()->isIntegerTy(32))
    return call(B, "__warpheat_add_if", B.getInt32Ty(),
                {Word, Condition, Amount});
  return B.CreateSelect(Condition, B.CreateAdd(Word, Amount), Word);
}

Value *DeviceLibrary::slot(Builder &B, uint64_t Index) const {
  return B.CreateConstGEP1_64(
      B.getInt64Ty(), call(B, ShardAddressName, tablePointerType()), Index);
}

Value *DeviceLibrary::shouldCount(Builder &B) {
  return mayBeMirrored(*B.GetInsertBlock()->getParent()) ? emitIsOwnThread(B)
                                                         : nullptr;
}

void DeviceLibrary::add(Builder &B, Value *Slot, Value *Amount) const {
  if (Value *ShouldCount = shouldCount(B))
    Amount = B.CreateSelect(ShouldCount, Amount,
                            Constant::getNullValue(Amount->getType()));
  call(B, "__warpheat_add", B.getVoidTy(),
       {Slot, B.CreateZExt(Amount, B.getInt64Ty())});
}

void DeviceLibrary::addForWarp(Builder &B, Value *Slot, Value *Amount) const {
  call(B, "__warpheat_add_for_warp", B.getVoidTy(), {Slot, Amount});
}

void DeviceLibrary::addLanes(Builder &B, Value *Slot, Value *Taken) const {
  if (Value *ShouldCount = shouldCount(B))
    Taken = B.CreateAnd(ShouldCount, Taken);
  call(B, "__warpheat_add_lanes", B.getVoidTy(), {Slot, Taken});
}

void DeviceLibrary::addGrid(Builder &B, Value *Slot) const {
  call(B, "__warpheat_add_grid", B.getVoidTy(), Slot);
}

void DeviceLibrary::setBit(Builder &B, Value *Bit) const {
  call(B, "__warpheat_set_bit", B.getVoidTy(), {declaredTable(), Bit});
}

void DeviceLibrary::defineShardAddress(const TableShape &Shape) const {
  Function *F = M.getFunction(ShardAddressName);
  if (!F)
    return;
  F->setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
  Value *Shard =
      B.CreateAnd(call(B, "__warpheat_multiprocessor", B.getInt32Ty()),
                  Shape.NumShards - 1);
  Value *Offset =
      B.CreateMul(B.CreateZExt(Shard, B.getInt64Ty()),
                  B.getInt64(Shape.SlotsPerShard * sizeof(uint64_t)));
  B.CreateRet(B.CreatePtrAdd(
      B.CreatePtrAdd(declaredTable(), B.getInt64(Shape.BitmapBytes)), Offset));
}

/// Links the library in and inlines its calls. LLVM's inliner has already run,
/// and at -O0 it would not inline them.
void DeviceLibrary::inlineCalls() const {
  SmallVector<Function *> Library;
  if (Function *ShardAddress = M.getFunction(ShardAddressName))
    Library.push_back(ShardAddress);
  Linker::linkModules(M, loadBitcodeFor(M, Target.deviceLibrary()),
                      Linker::LinkOnlyNeeded,
                      [&](Module &Linked, const StringSet<> &Names) {
                        for (Function &F : Linked)
                          if (Names.contains(F.getName()) && !F.isDeclaration())
                            Library.push_back(&F);
                      });

  for (Function *F : Library) {
    for (User *Call : to_vector(F->users())) {
      InlineFunctionInfo Unused;
      InlineFunction(*cast<CallBase>(Call), Unused);
    }
    F->eraseFromParent();
  }
}

GlobalVariable *DeviceLibrary::define(const TableShape &Shape) const {
  defineShardAddress(Shape);
  const uint64_t Words = (Shape.BitmapBytes / sizeof(uint64_t)) +
                         (Shape.NumShards * Shape.SlotsPerShard);
  GlobalVariable *Table = declaredTable();
  Table->replaceInitializer(Constant::getNullValue(
      ArrayType::get(Type::getInt64Ty(M.getContext()), Words)));
  Table->setLinkage(GlobalValue::InternalLinkage);
  Table->setAlignment(CacheLine);
  inlineCalls();
  return Table;
}

} // namespace warpheat
