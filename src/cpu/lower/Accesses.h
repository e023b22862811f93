#ifndef WARPHEAT_CPU_LOWER_ACCESSES_H
#define WARPHEAT_CPU_LOWER_ACCESSES_H

#include "llvm/IR/Instruction.h"

namespace warpheat::cpu {

struct Access {
  llvm::Use *Address;
  llvm::Value *Bytes;
  bool Writes;
};

/// Returns the memory accesses of a load, store, atomic, memcpy or memset.
llvm::SmallVector<Access, 2> accessesOf(llvm::Instruction &I);

/// Returns true for the address of a counter, of a thread's own variable or
/// state, or of the kernel's arguments. Threads do not communicate through any
/// of these.
bool isPrivate(const llvm::Value &Address);

/// Returns true for a pointer that the host passed to the kernel.
bool isKernelArgument(const llvm::Value &Pointer);

} // namespace warpheat::cpu

#endif
