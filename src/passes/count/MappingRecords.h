// Clang's coverage mapping of each function, as it lies in a module.

#ifndef WARPHEAT_PASSES_COUNT_MAPPINGRECORDS_H
#define WARPHEAT_PASSES_COUNT_MAPPINGRECORDS_H

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace warpheat {

struct MappingRecord {
  enum Member : uint8_t { NameHash, Size, FunctionHash, FilesHash, Regions };

  llvm::GlobalVariable *Variable = nullptr;

  llvm::Constant *get(Member Which) const {
    return Variable->getInitializer()->getAggregateElement(Which);
  }
  void set(Member Which, llvm::Constant *Value) const;
};

struct MappedFunction {
  /// Null for a function that this side has no use for.
  llvm::Function *Code = nullptr;
  MappingRecord Record;
};

/// Returns each record once, with the first function that has its counters.
std::vector<MappedFunction> findMappings(llvm::Module &M);

/// Gives \p F, which has counters, a record without regions. \p Model is any
/// record of its module.
MappingRecord addRecord(llvm::Function &F, const MappingRecord &Model);

/// Null if it has no front-end counters.
llvm::InstrProfIncrementInst *firstIncrement(llvm::Function &F);

} // namespace warpheat

#endif
