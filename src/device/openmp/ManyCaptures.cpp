// In a file of its own, so that only an optimizing link inlines it.

#include "Captures.h"

namespace warpheat::openmp {

[[gnu::always_inline]] void callWithMany(void *Region, void **Words,
                                         size_t NumWords) {
  tryCall<FewCaptures>(Region, Words, NumWords,
                       Below<MaxCaptures + 1 - FewCaptures>());
}

} // namespace warpheat::openmp
