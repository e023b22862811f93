#ifndef WARPHEAT_PTX_LOCATION_H
#define WARPHEAT_PTX_LOCATION_H

#include "ptx/Module.h"

namespace warpheat::ptx {

struct Position {
  unsigned File = 0;
  unsigned Line = 0;
  /// The column is zero at the start of a function.
  unsigned Column = 0;

  auto operator<=>(const Position &) const = default;
};

/// The contents of a .loc directive.
struct Location {
  Position At;
  /// Inlined code has the position of its call, and the inlined function's
  /// symbol.
  std::optional<Position> InlinedAt;
  llvm::StringRef Inlined;

  static Location parse(const Statement &Loc, const Module &M);
};

} // namespace warpheat::ptx

#endif
