// The passes that turn a GPU module into host code, in the order they run.

#ifndef WARPHEAT_CPU_LOWER_PASSES_H
#define WARPHEAT_CPU_LOWER_PASSES_H

#include "cpu/Vendor.h"
#include "cpu/lower/Counters.h"
#include "cpu/lower/SharedLayout.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace warpheat::cpu {

/// Flushes single-precision denormals, for code that was compiled to do so.
void flushDenormals(llvm::Function &F);
/// Replaces calls of the device's C library, and of undefined functions.
void lowerLibraryCalls(llvm::Function &F);
/// Gives a GPU's results where LLVM's are undefined and the host's differ.
void defineArithmetic(llvm::Function &F, Vendor Gpu);
void pauseInWaitLoops(llvm::Module &M);
void keepInLockstep(llvm::Function &F);
void trackConvergence(llvm::Function &F, uint64_t &NextOrdinal);
void lowerSharedMemory(llvm::Module &M, const SharedLayout &Layout);

/// Runs all of the passes above. \p NextOrdinal numbers program points across
/// the submodules of an image.
void lowerForHost(llvm::Module &M, Vendor Gpu, const SharedLayout &Layout,
                  const TableLayout &Tables, uint64_t &NextOrdinal,
                  llvm::TargetMachine &Host);

/// Returns \p Float, or a zero of the same sign if it is denormal.
llvm::Value *flushed(llvm::IRBuilderBase &B, llvm::Value *Float);

} // namespace warpheat::cpu

#endif
