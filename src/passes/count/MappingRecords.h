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

/// By the hash of the function's name.
using MappingRecords = llvm::DenseMap<uint64_t, MappingRecord>;
MappingRecords findMappings(llvm::Module &M);

/// Null if it has no front-end counters.
llvm::InstrProfIncrementInst *firstIncrement(llvm::Function &F);

} // namespace warpheat

#endif
