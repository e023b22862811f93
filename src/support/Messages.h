#ifndef WARPHEAT_SUPPORT_MESSAGES_H
#define WARPHEAT_SUPPORT_MESSAGES_H

#include "support/RegionName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace warpheat {

/// Returns an error. Its message should name the thing, the cause and the fix.
template <typename... Values>
llvm::Error failure(const char *Format, Values &&...Arguments) {
  return llvm::createStringError(
      llvm::formatv(Format, std::forward<Values>(Arguments)...).str());
}

/// Prints one line to standard error.
template <typename... Values>
void say(const char *Format, Values &&...Arguments) {
  llvm::errs() << ("warpheat: " +
                   llvm::formatv(Format, std::forward<Values>(Arguments)...) +
                   "\n")
                      .str();
}

/// Prints each distinct Warpheat message in the output of other processes.
inline void relayMessages(llvm::StringRef Printed) {
  llvm::StringSet<> Seen;
  for (const llvm::StringRef Line : llvm::split(Printed, '\n'))
    if (Line.starts_with("warpheat: ") && Seen.insert(Line).second)
      llvm::errs() << Line << '\n';
}

/// Returns text such as "1 kernel" or "2 kernels".
inline std::string counted(size_t Count, llvm::StringRef Noun) {
  return llvm::formatv("{0} {1}{2}", Count, Noun, Count == 1 ? "" : "s");
}

/// Returns a function's name as written in the source, without its parameters.
inline std::string readableName(llvm::StringRef Symbol) {
  if (const std::optional<RegionName> Region = RegionName::parse(Symbol))
    return llvm::formatv("{0}_l{1}{2}", readableName(Region->Parent),
                         Region->Line, Region->Rest);
  std::string Name;
  return llvm::nonMicrosoftDemangle(Symbol, Name, /*CanHaveLeadingDot=*/false,
                                    /*ParseParams=*/false)
             ? Name
             : Symbol.str();
}

} // namespace warpheat

#endif
