// What OpenMP's modules need that CUDA's and HIP's do not.

#ifndef WARPHEAT_PASSES_OPENMP_OPENMP_H
#define WARPHEAT_PASSES_OPENMP_OPENMP_H

#include "llvm/IR/IRBuilder.h"

namespace warpheat {

/// Defines the variable that points to the manifest: on the device, and as an
/// offload entry on the host.
void addOpenMpSymbol(llvm::Module &M, llvm::StringRef Name);

/// Returns true for the kernel of a target region, on any device.
bool isRegionKernel(const llvm::Function &F);

/// The suffix of the variable from which libomptarget reads a GPU kernel's mode
/// and limits.
constexpr llvm::StringLiteral EnvironmentSuffix = "_kernel_environment";
/// Returns that variable for \p Kernel, or null if it has none.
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
  /// The region's first two parameters are thread numbers, and the captures
  /// follow.
  static constexpr unsigned FirstCapture = 2;

  llvm::CallBase *Call;

  static std::optional<ParallelCall> of(llvm::Instruction &Inst);
  llvm::Use &get(Operand Position) const {
    return Call->getArgOperandUse(Position);
  }
  llvm::Function *region() const {
    return llvm::dyn_cast<llvm::Function>(get(Region));
  }
};

/// Redirects each ParallelCall that may run inside a parallel region to the
/// entry point for nested regions in Warpheat's device runtime.
void separateNestedCalls(llvm::Module &M);

/// Returns true for the functions that Clang generates for a reduction on a
/// GPU. They get no counters.
bool isReductionHelper(const llvm::Function &F);

/// Moves a kernel's first front-end counter past __kmpc_target_init, where
/// worker threads do not reach it.
void countEntryAfterInit(llvm::Function &Kernel);

/// Marks a function whose markers already exclude the mirroring threads.
constexpr llvm::StringLiteral CountsOwnThreads = "warpheat-own-threads";
/// Returns true if some threads that run \p F may only mirror their team's
/// first thread, by repeating its sequential code in SPMD mode.
bool mayBeMirrored(const llvm::Function &F);
/// Emits a condition that is false in the mirroring threads of such a function.
llvm::Value *emitIsOwnThread(llvm::IRBuilderBase &B);

} // namespace warpheat

#endif
