#ifndef WARPHEAT_CPU_LOWER_ACCESSES_H
#define WARPHEAT_CPU_LOWER_ACCESSES_H

#include "llvm/IR/Instruction.h"

namespace warpheat::cpu {

struct Access {
  llvm::Use *Address;
  llvm::Value *Bytes;
  bool Writes;
};

/// Of a load, a store, an atomic, a copy or a fill.
llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &I);

/// True for a counter, a thread's own variable or state, or the kernel's
/// arguments, none of which tell it anything of other threads.
bool isPrivate(const llvm::Value &Address);

/// True for a pointer that the host passed to the kernel.
bool isKernelArgument(const llvm::Value &Pointer);

} // namespace warpheat::cpu

#endif
