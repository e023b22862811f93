// PTX's constants. Inline PTX often has expressions where a compiler would
// write one number, as in [%0 + 4*16].

#ifndef WARPHEAT_PTX_NUMBERS_H
#define WARPHEAT_PTX_NUMBERS_H

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace warpheat::ptx {

/// Evaluates an integer expression in 64 bits. Comparisons and casts are not
/// supported.
std::optional<uint64_t> integerIn(llvm::StringRef Text);

/// Reads a literal such as 0f3F800000, 0d3FF0000000000000 or -1.5. Only the
/// first of these forms gives a single-precision value.
std::optional<llvm::APFloat> floatIn(llvm::StringRef Text);

} // namespace warpheat::ptx

#endif
