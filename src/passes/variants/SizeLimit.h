#ifndef WARPHEAT_PASSES_VARIANTS_SIZELIMIT_H
#define WARPHEAT_PASSES_VARIANTS_SIZELIMIT_H

#include "llvm/IR/Function.h"
#include "llvm/IR/PassInstrumentation.h"

namespace warpheat {

/// Bounds how far a variant may grow, for as long as this object lives.
class SizeLimit {
public:
  explicit SizeLimit(llvm::Function &Body);
  SizeLimit(const SizeLimit &) = delete;
  SizeLimit &operator=(const SizeLimit &) = delete;
  ~SizeLimit();

  bool isExceeded() const;
  /// Makes LLVM's passes skip a function that has outgrown its limit.
  static void enforce(llvm::PassInstrumentationCallbacks &Hooks);

private:
  llvm::Function &Body;
};

} // namespace warpheat

#endif
