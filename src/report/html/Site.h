#ifndef WARPHEAT_REPORT_HTML_SITE_H
#define WARPHEAT_REPORT_HTML_SITE_H

#include "report/coverage/Coverage.h"

#include "llvm/Support/Error.h"

namespace warpheat {

/// Writes index.html in \p Folder, and a page for each source file.
llvm::Error writeSite(llvm::StringRef Folder, const CoverageReport &Report);

} // namespace warpheat

#endif
