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

/// Sums of blocks' counts, by the blocks' numbers.
struct Outcomes {
  Weights True;
  Weights False;
};

/// Of the branch that ends a block. Nothing if it has none, if its condition is
/// constant, or if both ways do nothing. Unless \p JumpsIfFalse says which way
/// is which, that is worked out from nvcc's code.
std::optional<Outcomes> outcomesOf(const Blocks &Code, unsigned Index,
                                   std::optional<bool> JumpsIfFalse = {});

} // namespace warpheat::ptx

#endif
