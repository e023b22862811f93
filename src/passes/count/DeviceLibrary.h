#ifndef WARPHEAT_PASSES_COUNT_DEVICELIBRARY_H
#define WARPHEAT_PASSES_COUNT_DEVICELIBRARY_H

#include "counting/SlotTable.h"
#include "passes/target/GpuTarget.h"

#include "llvm/IR/IRBuilder.h"

namespace warpheat {

/// Emits calls to the functions of src/device/Counters.cpp, and addresses in
/// the table. Both stay undefined until `define`, when the table's size is
/// known.
class DeviceLibrary {
public:
  using Builder = llvm::IRBuilderBase;

  DeviceLibrary(llvm::Module &M, const GpuTarget &Target)
      : M(M), Target(Target) {}

  const GpuTarget &target() const { return Target; }

  llvm::Value *activeLanes(Builder &B) const;
  llvm::Value *rank(Builder &B, llvm::Value *Lanes) const;
  llvm::Value *any(Builder &B, llvm::Value *Lanes,
                   llvm::Value *Condition) const;
  /// Emits a test of whether \p Value, an i1 or an i32, differs among \p Lanes.
  llvm::Value *differ(Builder &B, llvm::Value *Lanes, llvm::Value *Value) const;
  llvm::Value *sum(Builder &B, llvm::Value *Lanes, llvm::Value *Value) const;

  llvm::Value *addIf(Builder &B, llvm::Value *Word, llvm::Value *Condition,
                     llvm::Value *Amount) const;

  /// Emits a test of whether this thread should count, or returns null if every
  /// thread should. `add` and `addLanes` apply the test, but `addForWarp` does
  /// not.
  static llvm::Value *shouldCount(Builder &B);

  /// Returns the address of a slot in the current multiprocessor's shard.
  llvm::Value *slot(Builder &B, uint64_t Index) const;
  void add(Builder &B, llvm::Value *Slot, llvm::Value *Amount) const;
  /// Adds an amount that several lanes computed together.
  void addForWarp(Builder &B, llvm::Value *Slot, llvm::Value *Amount) const;
  void addLanes(Builder &B, llvm::Value *Slot, llvm::Value *Taken) const;
  void addGrid(Builder &B, llvm::Value *Slot) const;
  void setBit(Builder &B, llvm::Value *Bit) const;

  /// Creates the table, inlines every call, and returns the table.
  llvm::GlobalVariable *define(const TableShape &Shape) const;

private:
  llvm::PointerType *tablePointerType() const;
  llvm::GlobalVariable *declaredTable() const;
  llvm::Value *call(Builder &B, llvm::StringRef Name, llvm::Type *Result,
                    llvm::ArrayRef<llvm::Value *> Arguments = {}) const;
  void defineShardAddress(const TableShape &Shape) const;
  void inlineCalls() const;

  llvm::Module &M;
  const GpuTarget &Target;
};

} // namespace warpheat

#endif
