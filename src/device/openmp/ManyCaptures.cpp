// This file is left unoptimized, so that each of its calls keeps a separate
// stack frame unless the link optimizes.

#include "Captures.h"

namespace warpheat::openmp {

[[gnu::always_inline]] void callWithMany(void *Region, void **Words,
                                         size_t NumWords) {
  tryCall<FewCaptures>(Region, Words, NumWords,
                       Below<MaxCaptures + 1 - FewCaptures>());
}

} // namespace warpheat::openmp
