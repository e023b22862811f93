#ifndef WARPHEAT_SUPPORT_TEXT_H
#define WARPHEAT_SUPPORT_TEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// Returns \p Bytes with U+FFFD in place of each byte that is not valid UTF-8.
std::string validUtf8(llvm::StringRef Bytes);

/// Returns the length of the C string literal that \p Text starts with,
/// including its quotes.
size_t stringLength(llvm::StringRef Text);

/// Returns the value of the first C string literal in \p Text. Compilers escape
/// only quotes and backslashes, and write other bytes in octal, so no other
/// escapes are decoded.
std::string unquoted(llvm::StringRef Text);

/// Returns a string literal that C and the assembler both read as \p Text.
std::string cLiteral(llvm::StringRef Text);

/// Returns \p Source with its C comments replaced by spaces, so that everything
/// else keeps its position.
std::string withoutComments(llvm::StringRef Source);

} // namespace warpheat

#endif
