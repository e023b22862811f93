// The steps from a GPU module to one that the host can run, in their order.

#ifndef WARPHEAT_CPU_LOWER_PASSES_H
#define WARPHEAT_CPU_LOWER_PASSES_H

#include "cpu/Vendor.h"
#include "cpu/lower/Counters.h"
#include "cpu/lower/SharedLayout.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace warpheat::cpu {

/// For code that was compiled to flush single-precision denormals.
void flushDenormals(llvm::Function &F);
/// Replaces calls of the device's C library, and of what is defined nowhere.
void lowerLibraryCalls(llvm::Function &F);
/// Gives a GPU's results where LLVM's are undefined and the host's differ.
void defineArithmetic(llvm::Function &F, Vendor Made);
void pauseInWaitLoops(llvm::Module &M);
void keepInLockstep(llvm::Function &F);
void trackConvergence(llvm::Function &F, uint64_t &NextStep);
void lowerSharedMemory(llvm::Module &M, const SharedLayout &Layout);

/// All of the above. \p NextStep numbers places across the modules of an image.
void lowerForHost(llvm::Module &M, Vendor Made, const SharedLayout &Layout,
                  const TableLayout &Tables, uint64_t &NextStep,
                  llvm::TargetMachine &Host);

/// Zero, with the sign, in place of a denormal.
llvm::Value *flushed(llvm::IRBuilderBase &B, llvm::Value *Float);

} // namespace warpheat::cpu

#endif
