// Runs one function of PTX as a warp of one lane, so that the counters' code is
// tested without a GPU. It knows the instructions which that code uses, and
// two of its own: "choose %r, N" draws a number below N, and "visit N" is
// counted.

#ifndef WARPHEAT_UNIT_PTXTHREAD_H
#define WARPHEAT_UNIT_PTXTHREAD_H

#include "ptx/Module.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace warpheat::test {

class PtxThread {
public:
  explicit PtxThread(llvm::function_ref<uint32_t(uint32_t)> Choose)
      : Choose(Choose) {}

  void run(const ptx::Symbol &Function);

  /// Maps addresses to values. Every variable has the address zero.
  std::map<uint64_t, uint64_t> Memory;
  std::map<uint64_t, uint64_t> Visits;

private:
  uint64_t valueOf(llvm::StringRef Operand) const;
  uint64_t compute(const ptx::Statement &Statement) const;
  void perform(const ptx::Statement &Statement);

  llvm::function_ref<uint32_t(uint32_t)> Choose;
  llvm::StringMap<uint64_t> Registers;
};

} // namespace warpheat::test

#endif
