// A timer that repeats each launch with every variant, and restores no memory.

#include "abi/Rehearsal.h"

#include <stdio.h>

using namespace warpheat::abi;

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" bool warpheatRehearseCuda(const Rehearsal &Launch) {
  unsigned Started = Launch.Start(Launch, nullptr) ? 1 : 0;
  for (uint32_t I = 0; I < Launch.Of->NumVariants; ++I)
    if (Variant &Each = Launch.Of->Variants[I];
        Launch.Takes(Launch, Each) && Launch.Start(Launch, &Each))
      ++Started;
  printf("rehearsed %u\n", Started);
  return false;
}
