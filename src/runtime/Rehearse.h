#ifndef WARPHEAT_RUNTIME_REHEARSE_H
#define WARPHEAT_RUNTIME_REHEARSE_H

#include "abi/Rehearsal.h"
#include "runtime/System.h"

namespace warpheat::runtime {

/// Finds the timer's function, in the library at \p Path or, for a null path,
/// in the preloaded libraries. It never loads a library.
inline abi::RehearseFunction *findRehearser(const char *Path,
                                            const char *Name) {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it starts as null.
  static void *Cache;
  void *Function = __atomic_load_n(&Cache, __ATOMIC_RELAXED);
  if (!Function) {
    Function = os::findInLoaded(Path, Name);
    __atomic_store_n(&Cache, Function, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<abi::RehearseFunction *>(Function);
}

/// Hands a launch to \p Timer, with the functions of an abi::Rehearsal.
template <typename Guard, typename Starter>
bool rehearse(
    abi::RehearseFunction &Timer, const abi::Kernel &Kernel, void **Arguments,
    void *Where, Guard Takes, Starter Start,
    decltype(abi::Rehearsal::Ready) Ready = nullptr,
    decltype(abi::Rehearsal::FindVariable) FindVariable = nullptr,
    decltype(abi::Rehearsal::CountRegisters) CountRegisters = nullptr) {
  struct WithCallbacks : abi::Rehearsal {
    Guard &Accepts;
    Starter &Launches;
  };
  return Timer(WithCallbacks{
      {&Kernel, Arguments, Where,
       [](const abi::Rehearsal &Self, abi::Variant &Tried) {
         return static_cast<const WithCallbacks &>(Self).Accepts(Tried);
       },
       [](const abi::Rehearsal &Self, const abi::Variant *Tried) {
         return static_cast<const WithCallbacks &>(Self).Launches(Tried);
       },
       Ready, FindVariable, CountRegisters},
      Takes,
      Start});
}

} // namespace warpheat::runtime

#endif
