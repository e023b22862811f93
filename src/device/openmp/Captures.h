// A parallel region is a function that takes a word for each variable that it
// captures, and on a GPU a call must match the callee's parameters exactly. So
// there is a call for each number of captures, and the optimizer keeps only
// one.

#ifndef WARPHEAT_DEVICE_OPENMP_CAPTURES_H
#define WARPHEAT_DEVICE_OPENMP_CAPTURES_H

#include "Team.h"

namespace warpheat::openmp {

constexpr unsigned MaxCaptures = 64;
/// Calls with this many captures or more go through callWithMany. In one
/// function, they would use up a thread's default stack.
constexpr unsigned FewCaptures = 16;

template <unsigned> using Word = void *;
template <typename T, T...> struct Indices {};
template <unsigned Count>
using Below = __make_integer_seq<Indices, unsigned, Count>;

template <unsigned... Index>
[[gnu::always_inline]] void callWith(void *Region, void **Words,
                                     Indices<unsigned, Index...>) {
  uint32_t Thread = hardwareThread();
  uint32_t Zero = 0;
  reinterpret_cast<void (*)(uint32_t *, uint32_t *, Word<Index>...)>(Region)(
      &Thread, &Zero, Words[Index]...);
}

/// Calls \p Region and returns true if \p NumWords is \p First plus some
/// \p Offset. Otherwise returns false.
template <unsigned First, unsigned... Offset>
[[gnu::always_inline]] bool tryCall(void *Region, void **Words, size_t NumWords,
                                    Indices<unsigned, Offset...>) {
  return ((NumWords == First + Offset &&
           (callWith(Region, Words, Below<First + Offset>()), true)) ||
          ...);
}

void callWithMany(void *Region, void **Words, size_t NumWords);

} // namespace warpheat::openmp

#endif
