#ifndef WARPHEAT_REPORT_MARKUP_H
#define WARPHEAT_REPORT_MARKUP_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// Escapes \p Bytes for use in an element or a quoted attribute of XML or HTML.
/// Bytes that those formats cannot hold become U+FFFD.
std::string escaped(llvm::StringRef Bytes);

} // namespace warpheat

#endif
