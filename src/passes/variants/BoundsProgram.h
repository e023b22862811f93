#ifndef WARPHEAT_PASSES_VARIANTS_BOUNDSPROGRAM_H
#define WARPHEAT_PASSES_VARIANTS_BOUNDSPROGRAM_H

#include "profile/BuiltKernels.h"

namespace warpheat {

/// Builds the steps of abi/Bounds.h. It reuses equal steps, and folds those
/// whose operands are constants.
class BoundsProgram {
public:
  /// The position of a step.
  using Bound = unsigned;

  Bound constant(abi::Interval Values);
  Bound number(int64_t Value) { return constant({Value, Value}); }
  /// Returns the interval of all values of that width.
  Bound unknown(unsigned Bits) { return constant(abi::Interval::all(Bits)); }
  Bound field(abi::Field Of);
  Bound apply(abi::BoundOp Op, Bound Left, Bound Right, unsigned Bits = 64);

  /// Returns true if no launch is likely to make \p Result narrow enough to be
  /// useful. This decides only what is worth a guard's time.
  bool isHopeless(Bound Result) const { return Steps[Result].IsHopeless; }

  /// Returns the steps that \p Results need, and changes each result to its
  /// position among the returned steps.
  std::vector<BoundStep> extract(llvm::MutableArrayRef<Bound> Results) const;

private:
  struct Step {
    abi::BoundStep Record;
    Bound Left = 0;
    Bound Right = 0;
    bool IsHopeless = false;

    bool isConstant() const { return Record.Op == abi::BoundOp::Constant; }
    bool hasOperands() const { return Record.Op > abi::BoundOp::Field; }
  };

  Bound add(const Step &Added);

  std::vector<Step> Steps;
  std::map<std::array<int64_t, 4>, Bound> Known;
};

} // namespace warpheat

#endif
