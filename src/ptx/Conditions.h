// How often a condition in unoptimized code was true, and false. That is not
// always how often its branch went each way. For `if (a && b)`:
//
//   A:  mov.pred p, 0;  @!a bra J       a is false A - B times
//   B:  mov.pred p, b
//   J:  @!p bra ELSE                    b is false ELSE - (A - B) times

#ifndef WARPHEAT_PTX_CONDITIONS_H
#define WARPHEAT_PTX_CONDITIONS_H

#include "counting/Event.h"
#include "ptx/Blocks.h"

namespace warpheat::ptx {

/// How often a condition was true and false, as weighted sums of block counts.
/// The keys are block numbers.
struct Outcomes {
  Weights True;
  Weights False;
};

/// Returns the outcomes of the branch that ends a block. Returns nothing if
/// there is no branch, if its condition is constant, or if both sides are
/// empty. Without \p JumpsIfFalse, the true side is inferred from the patterns
/// in nvcc's code.
std::optional<Outcomes> outcomesOf(const Blocks &Code, unsigned Index,
                                   std::optional<bool> JumpsIfFalse = {});

} // namespace warpheat::ptx

#endif
