#ifndef WARPHEAT_PASSES_VARIANTS_STEPS_H
#define WARPHEAT_PASSES_VARIANTS_STEPS_H

#include "passes/variants/Cooperation.h"
#include "passes/variants/Draft.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

// The steps that make a variant, in their order. Each has a file of its own,
// which argues that it is sound. Before them all, the copy gets the hardware's
// meaning; see HardwareMeaning.cpp.

/// Inlines the usual targets of indirect calls. \p Counted has the same
/// functions, with counts.
llvm::Error promoteCalls(Draft &Variant, const llvm::Module &Counted);

/// A function, and how often it was called.
using CountedTarget = std::pair<double, llvm::Function *>;
/// Returns the few that are worth a comparison each.
llvm::SmallVector<llvm::Function *>
usualTargets(llvm::SmallVector<CountedTarget> Possible);

/// Inlines such a target, unless that would make the stack deeper for the
/// others.
void inlineTarget(llvm::CallBase &Call, const GpuTarget &Target);

/// These stand in for that step, and for branch weights, in a lifted kernel.
/// The first makes it count, and the second applies the candidate's counts.
llvm::Error countSites(Draft &Variant);
llvm::Error useSiteCounts(Draft &Variant);

/// Inlines all that the kernel calls, as far as there is room.
llvm::Error inlineCalls(Draft &Variant);
/// False if it cannot be.
bool inlineCall(llvm::CallBase &Call, const GpuTarget &Target);

/// Builds in the launch's shape, and the values and ranges of fields.
llvm::Error assumeValues(Draft &Variant);
/// Returns the number of that type with those bits, or a null pointer.
llvm::Constant *constantOf(llvm::Type *Scalar, int64_t Bits);
/// What is about to take the place of each value.
using FixedValues = llvm::MapVector<llvm::Value *, llvm::Constant *>;
/// The part of that which concerns \p Fields. The constants are yet to be put
/// in.
FixedValues assumeFields(Draft &Variant, const KernelFields &Fields);

/// Keeps LLVM from dropping a copy that seems to repeat an earlier one. Call it
/// before each simplification.
void keepRepeatedCopies(llvm::Function &Body,
                        llvm::FunctionAnalysisManager &FAM);

/// Gives a constant trip count to each loop that every thread runs equally
/// often. False if there is none.
bool fixTripCounts(llvm::Function &Body, llvm::FunctionAnalysisManager &FAM);

/// Takes out of local arrays the elements that only constant indices reach, so
/// that they can live in registers. False if there are none.
bool splitLocalArrays(llvm::Function &Body, llvm::FunctionAnalysisManager &FAM);

/// Replaces the branches in innermost loops with selects.
llvm::Error flattenLoops(Draft &Variant, llvm::FunctionAnalysisManager &FAM);

/// Tells the optimizer which pointers lead to different memory.
llvm::Error separateBuffers(Draft &Variant, const Cooperation &Threads,
                            llvm::FunctionAnalysisManager &FAM);

/// Builds in settings that the kernel reads from memory, behind a check that
/// each thread makes. \p Simplify is called on the body after each change.
llvm::Error assumeMemory(Draft &Variant, llvm::function_ref<void()> Simplify);

/// True if a thread may read what another writes, with nothing to order them.
/// Only the buffers that separateBuffers put in the guard count as apart.
bool mayExchangeValues(const Draft &Variant,
                       llvm::FunctionAnalysisManager &FAM);

/// Deals the launch's threads into other blocks, several to a thread.
llvm::Error reshape(Draft &Variant, const Cooperation &Threads);

/// Gives each block the work of several.
llvm::Error mergeBlocks(Draft &Variant, const Cooperation &Threads);

llvm::Error unrollLoops(Draft &Variant, llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
