// Clang's coverage mapping of each function, as it is stored in a module.

#ifndef WARPHEAT_PASSES_COUNT_MAPPINGRECORDS_H
#define WARPHEAT_PASSES_COUNT_MAPPINGRECORDS_H

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace warpheat {

struct MappingRecord {
  enum Member : uint8_t { NameHash, Size, FunctionHash, FilesHash, Regions };

  llvm::GlobalVariable *Variable = nullptr;

  llvm::Constant *get(Member Index) const {
    return Variable->getInitializer()->getAggregateElement(Index);
  }
  void set(Member Index, llvm::Constant *Value) const;
};

struct MappedFunction {
  /// This is null if the function is unused on this side, host or device.
  llvm::Function *Code = nullptr;
  MappingRecord Record;
};

/// Returns each record once, with the first function that has its counters.
std::vector<MappedFunction> findMappings(llvm::Module &M);

/// Gives \p F, which has counters, a record without regions. \p Model is any
/// record of its module.
MappingRecord addRecord(llvm::Function &F, const MappingRecord &Model);

/// Returns the first increment of a front-end counter in \p F, or null.
llvm::InstrProfIncrementInst *firstIncrement(llvm::Function &F);

} // namespace warpheat

#endif
