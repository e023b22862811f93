#ifndef WARPHEAT_TESTS_RANDOMPROGRAM_H
#define WARPHEAT_TESTS_RANDOMPROGRAM_H

#include "llvm/IR/Module.h"

namespace warpheat::test {

constexpr unsigned RandomCounters = 96;

/// Adds `void program(uint64_t *Expected)`: loops, switches, selects, breaks,
/// returns, calls and gotos, with LLVM's counter intrinsics all through. Beside
/// each intrinsic, the program adds the same amount to `Expected`.
///
/// It branches on `uint32_t choose(uint32_t Below)`, and ends soon once that
/// function returns only zeros.
llvm::Function *addRandomProgram(llvm::Module &M, unsigned Seed);

} // namespace warpheat::test

#endif
