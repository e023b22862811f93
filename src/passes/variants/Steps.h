#ifndef WARPHEAT_PASSES_VARIANTS_STEPS_H
#define WARPHEAT_PASSES_VARIANTS_STEPS_H

#include "passes/variants/Cooperation.h"
#include "passes/variants/Draft.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

// The steps that make a variant, in their order. Each has a file of its own,
// which argues that it is sound. Before them all, the copy gets the hardware's
// meaning; see HardwareMeaning.cpp.

/// Inlines the usual targets of indirect calls. \p Profiled has the same
/// functions, with counts.
llvm::Error promoteCalls(Draft &Variant, const llvm::Module &Profiled);

/// A function, and how often it was called.
using CountedTarget = std::pair<double, llvm::Function *>;
/// Returns the few targets that are called often enough to be worth a
/// comparison.
llvm::SmallVector<llvm::Function *>
usualTargets(llvm::SmallVector<CountedTarget> Possible);

/// Inlines a promoted call, unless the callee's local variables would make the
/// stack deeper for the other targets.
void inlineTarget(llvm::CallBase &Call, const GpuTarget &Target);

/// A lifted kernel gets its call targets and branch weights from these two
/// steps. The first instruments it, and the second applies the candidate's
/// counts.
llvm::Error countSites(Draft &Variant);
llvm::Error useSiteCounts(Draft &Variant);

/// Inlines the kernel's callees, up to a limit on its size.
llvm::Error inlineCalls(Draft &Variant);
/// Inlines one call. Returns false if it cannot be inlined.
bool inlineCall(llvm::CallBase &Call, const GpuTarget &Target);

/// Builds in the launch's shape, and the values and ranges of fields.
llvm::Error assumeValues(Draft &Variant);
/// Returns the number of that type with those bits, or a null pointer.
llvm::Constant *constantOf(llvm::Type *Scalar, int64_t Bits);
/// The constant that is about to replace each value.
using FixedValues = llvm::MapVector<llvm::Value *, llvm::Constant *>;
/// Does the part of assumeValues that concerns \p Fields. Returns the
/// constants, which the caller must substitute.
FixedValues assumeFields(Draft &Variant, const KernelFields &Fields);

/// Keeps LLVM from dropping a copy that seems to repeat an earlier one. Call it
/// before each simplification.
void keepRepeatedCopies(llvm::Function &Body,
                        llvm::FunctionAnalysisManager &FAM);

/// Gives a constant trip count to each loop that every thread runs equally
/// often. Returns false if there is none.
bool fixTripCounts(llvm::Function &Body, llvm::FunctionAnalysisManager &FAM);

/// Splits from local arrays the elements that only constant indices reach, so
/// that they can live in registers. Returns false if there are none.
bool splitLocalArrays(llvm::Function &Body, llvm::FunctionAnalysisManager &FAM);

/// Replaces the branches in innermost loops with selects.
llvm::Error flattenLoops(Draft &Variant, llvm::FunctionAnalysisManager &FAM);

/// Tells the optimizer which pointers lead to different memory.
llvm::Error separateBuffers(Draft &Variant, const Cooperation &Threads,
                            llvm::FunctionAnalysisManager &FAM);

/// Builds in settings that the kernel reads from memory, behind a check that
/// each thread makes. \p Simplify is called on the body after each change.
llvm::Error assumeMemory(Draft &Variant, llvm::function_ref<void()> Simplify);

/// Returns true if a thread may read what another writes, with nothing to order
/// them. Only the buffers that separateBuffers put in the guard count as apart.
bool mayExchangeValues(const Draft &Variant,
                       llvm::FunctionAnalysisManager &FAM);

/// Redistributes the launch's threads over blocks of another size, and coarsens
/// them if the candidate asks for that.
llvm::Error reshape(Draft &Variant, const Cooperation &Threads);

/// Gives each block the work of several.
llvm::Error mergeBlocks(Draft &Variant, const Cooperation &Threads);

llvm::Error unrollLoops(Draft &Variant, llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
