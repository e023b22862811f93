// What OpenMP's modules need that CUDA's and HIP's do not.

#ifndef WARPHEAT_PASSES_OPENMP_OPENMP_H
#define WARPHEAT_PASSES_OPENMP_OPENMP_H

#include "llvm/IR/IRBuilder.h"

namespace warpheat {

/// Defines the variable that points to the manifest: on the device, and as an
/// offload entry on the host.
void addOpenMpSymbol(llvm::Module &M, llvm::StringRef Name);

/// The kernel of a target region, on any device.
bool isRegionKernel(const llvm::Function &F);

/// Ends the name of the record by which libomptarget launches a GPU's kernel.
constexpr llvm::StringLiteral EnvironmentSuffix = "_kernel_environment";
/// Null if it has none.
llvm::GlobalVariable *environmentOf(const llvm::Function &Kernel);

/// A call of __kmpc_parallel_60, which starts a parallel region on a GPU.
struct ParallelCall {
  enum Operand : uint8_t {
    IfClause = 2,
    Threads = 3,
    Region = 5,
    Wrapper = 6,
    Captures = 7,
    IsStrict = 9
  };
  /// The region takes two numbers of threads before them.
  static constexpr unsigned FirstCapture = 2;

  llvm::CallBase *Call;

  static std::optional<ParallelCall> of(llvm::Instruction &Step);
  llvm::Use &get(Operand Which) const { return Call->getArgOperandUse(Which); }
  llvm::Function *region() const {
    return llvm::dyn_cast<llvm::Function>(get(Region));
  }
};

/// Sends those that a region may reach to an entry of Warpheat's device runtime
/// that is for them.
void separateNestedCalls(llvm::Module &M);

/// Clang's own functions for a reduction on a GPU, which get no counters.
bool isReductionHelper(const llvm::Function &F);

/// Moves a kernel's first front-end counter to where workers do not pass it.
void countEntryAfterInit(llvm::Function &Kernel);

/// An attribute of a function whose markers leave out mirrors themselves.
constexpr llvm::StringLiteral CountsOwnThreads = "warpheat-own-threads";
/// True if some threads that run \p F may only mirror their team's first.
bool mayBeMirrored(const llvm::Function &F);
/// For such a function: false in those threads.
llvm::Value *emitIsOwnThread(llvm::IRBuilderBase &B);

} // namespace warpheat

#endif
