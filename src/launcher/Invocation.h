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
  /// The rest of the word that starts so, or empty.
  llvm::StringRef joinedValueOf(llvm::StringRef Start) const {
    for (llvm::StringRef Word : Words)
      if (Word.consume_front(Start))
        return Word;
    return "";
  }
  /// The word after \p Flag, or empty.
  llvm::StringRef valueOf(llvm::StringRef Flag) const {
    const auto Found = llvm::find(Words, Flag);
    return Words.end() - Found > 1 ? llvm::StringRef(Found[1]) : "";
  }
};

} // namespace warpheat

#endif
