#ifndef WARPHEAT_SUPPORT_MESSAGES_H
#define WARPHEAT_SUPPORT_MESSAGES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace warpheat {

/// An error that names the thing, the cause and the mend.
template <typename... Values>
llvm::Error failure(const char *Format, Values &&...Arguments) {
  return llvm::createStringError(
      llvm::formatv(Format, std::forward<Values>(Arguments)...).str());
}

/// One line on standard error.
template <typename... Values>
void say(const char *Format, Values &&...Arguments) {
  llvm::errs() << ("warpheat: " +
                   llvm::formatv(Format, std::forward<Values>(Arguments)...) +
                   "\n")
                      .str();
}

} // namespace warpheat

#endif
