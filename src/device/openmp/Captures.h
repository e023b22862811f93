// A parallel region is a function that takes a word for each variable that it
// captures, and a GPU's call must have just the callee's parameters. So there
// is a call for each number of them, of which the optimizer keeps one.

#ifndef WARPHEAT_DEVICE_OPENMP_CAPTURES_H
#define WARPHEAT_DEVICE_OPENMP_CAPTURES_H

#include "Team.h"

namespace warpheat::openmp {

constexpr unsigned MaxCaptures = 64;
/// In one function, the calls with more would take all of a thread's usual
/// stack.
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

/// False unless \p NumWords is \p Least and one of those.
template <unsigned Least, unsigned... More>
[[gnu::always_inline]] bool tryCall(void *Region, void **Words, size_t NumWords,
                                    Indices<unsigned, More...>) {
  return ((NumWords == Least + More &&
           (callWith(Region, Words, Below<Least + More>()), true)) ||
          ...);
}

void callWithMany(void *Region, void **Words, size_t NumWords);

} // namespace warpheat::openmp

#endif
