#ifndef WARPHEAT_REPORT_MARKUP_H
#define WARPHEAT_REPORT_MARKUP_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// Any bytes, as text for an element or a quoted attribute of XML or HTML. What
/// those cannot hold becomes U+FFFD.
std::string escaped(llvm::StringRef Bytes);

} // namespace warpheat

#endif
