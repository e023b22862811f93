#ifndef WARPHEAT_PTX_LOCATION_H
#define WARPHEAT_PTX_LOCATION_H

#include "ptx/Module.h"

namespace warpheat::ptx {

struct Position {
  unsigned File = 0;
  unsigned Line = 0;
  /// Zero at the start of a function.
  unsigned Column = 0;

  auto operator<=>(const Position &) const = default;
};

/// What a .loc directive says.
struct Location {
  Position At;
  /// For inlined code: where it was called, and the function's symbol.
  std::optional<Position> InlinedAt;
  llvm::StringRef Inlined;

  static Location parse(const Statement &Loc, const Module &M);
};

} // namespace warpheat::ptx

#endif
