#ifndef WARPHEAT_RUNTIME_REHEARSE_H
#define WARPHEAT_RUNTIME_REHEARSE_H

#include "abi/Rehearsal.h"
#include "runtime/System.h"

namespace warpheat::runtime {

/// Finds the timer's function, in the library at \p Path or else in those that
/// were preloaded. It never loads a library.
inline abi::RehearseFunction *findRehearser(const char *Path,
                                            const char *Name) {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as null.
  static void *Known;
  void *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (!Found) {
    Found = os::findInLoaded(Path, Name);
    __atomic_store_n(&Known, Found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<abi::RehearseFunction *>(Found);
}

/// Hands a launch to \p Timer, with the functions of an abi::Rehearsal.
template <typename Guard, typename Starter>
bool rehearse(
    abi::RehearseFunction &Timer, const abi::Kernel &Of, void **Arguments,
    void *Where, Guard Takes, Starter Start,
    decltype(abi::Rehearsal::Ready) Ready = nullptr,
    decltype(abi::Rehearsal::FindVariable) FindVariable = nullptr,
    decltype(abi::Rehearsal::CountRegisters) CountRegisters = nullptr) {
  struct Handed : abi::Rehearsal {
    Guard &Accepts;
    Starter &Launches;
  };
  return Timer(
      Handed{{&Of, Arguments, Where,
              [](const abi::Rehearsal &Self, abi::Variant &Tried) {
                return static_cast<const Handed &>(Self).Accepts(Tried);
              },
              [](const abi::Rehearsal &Self, const abi::Variant *Tried) {
                return static_cast<const Handed &>(Self).Launches(Tried);
              },
              Ready, FindVariable, CountRegisters},
             Takes,
             Start});
}

} // namespace warpheat::runtime

#endif
