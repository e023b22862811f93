// Which blocks hold the code of which source position, from a function's .loc
// directives. A function that was inlined twice has its positions twice, and a
// block that holds inlined code also holds the call.

#ifndef WARPHEAT_PTX_PLACES_H
#define WARPHEAT_PTX_PLACES_H

#include "ptx/Blocks.h"
#include "ptx/Location.h"

#include <deque>

namespace warpheat::ptx {

struct Place;

/// A function itself, or code that was inlined into it.
struct Copy {
  /// The symbol of the function that it is a copy of.
  llvm::StringRef Name;
  /// Null for the function itself.
  Place *Call = nullptr;
  Position First;
  std::map<Position, Place *> Places;
};

struct Place {
  Position At;
  Copy *In = nullptr;
  /// In order, each once.
  llvm::SmallVector<unsigned, 2> Blocks;
};

class Places {
public:
  /// Only in unoptimized code can two calls in one statement be told apart.
  Places(const Module &M, const Blocks &Code, bool Optimized);

  /// The function's own is first.
  const std::deque<Copy> &copies() const { return Copies; }
  /// Of a block's last statement; or null.
  const Place *atEndOf(unsigned Block) const { return Last[Block]; }

private:
  void read(unsigned Index);
  Place *placeOf(const Statement &Loc);
  Copy &copyFor(Place &Call, llvm::StringRef Name, Position At);
  bool continues(unsigned Index) const;
  static void hold(Place *Held, unsigned Index);

  const Module &M;
  const Blocks &Code;
  const bool Optimized;
  std::deque<Copy> Copies;
  std::deque<Place> All;
  std::vector<Place *> Last;
  std::map<Position, Place *> Latest;
  std::map<std::pair<const Place *, llvm::StringRef>, Copy *> Inlined;
  /// Of the last .loc, and of the last instruction.
  Place *Current = nullptr;
  Place *Previous = nullptr;
};

} // namespace warpheat::ptx

#endif
