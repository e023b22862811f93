#ifndef WARPHEAT_SUPPORT_TEXT_H
#define WARPHEAT_SUPPORT_TEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// With U+FFFD for each byte that is not UTF-8.
std::string validUtf8(llvm::StringRef Bytes);

/// Of the C string that \p Text starts with, quotes included.
size_t stringLength(llvm::StringRef Text);

/// The first C string in \p Text. Compilers escape only quotes and backslashes,
/// and write other bytes in octal.
std::string unquoted(llvm::StringRef Text);

/// Returns a string literal that C and the assembler both read as \p Text.
std::string cLiteral(llvm::StringRef Text);

/// With C's comments blank, and all else where it was.
std::string withoutComments(llvm::StringRef Source);

} // namespace warpheat

#endif
