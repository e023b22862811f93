#ifndef WARPHEAT_LAUNCHER_INVOCATION_H
#define WARPHEAT_LAUNCHER_INVOCATION_H

#include "support/Process.h"

#include "llvm/ADT/STLExtras.h"

namespace warpheat {

/// A command that a compiler's driver would run.
struct Invocation {
  Command Words;

  bool operator==(const Invocation &) const = default;
  bool has(llvm::StringRef Flag) const {
    return llvm::is_contained(Words, Flag);
  }
  /// Returns the rest of the first word that begins with \p Prefix, or "".
  llvm::StringRef joinedValueOf(llvm::StringRef Prefix) const {
    for (llvm::StringRef Word : Words)
      if (Word.consume_front(Prefix))
        return Word;
    return "";
  }
  /// Returns the word after \p Flag, or "".
  llvm::StringRef valueOf(llvm::StringRef Flag) const {
    const auto FlagAt = llvm::find(Words, Flag);
    return Words.end() - FlagAt > 1 ? llvm::StringRef(FlagAt[1]) : "";
  }
};

} // namespace warpheat

#endif
