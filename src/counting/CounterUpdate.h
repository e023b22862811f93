#ifndef WARPHEAT_COUNTING_COUNTERUPDATE_H
#define WARPHEAT_COUNTING_COUNTERUPDATE_H

#include <cstdint>

namespace warpheat {

/// How device code updates its counters. All give the same counts; the last
/// two are the plain methods that the first is checked and timed against.
enum class CounterUpdate : uint8_t { Registers, WarpAtomics, ThreadAtomics };
constexpr const char *CounterUpdateNames[] = {"registers", "warp-atomics",
                                              "thread-atomics"};

} // namespace warpheat

#endif
