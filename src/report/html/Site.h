#ifndef WARPHEAT_REPORT_HTML_SITE_H
#define WARPHEAT_REPORT_HTML_SITE_H

#include "profile/Profile.h"
#include "report/coverage/Coverage.h"

#include "llvm/Support/Error.h"

namespace warpheat {

/// Fails if \p Folder cannot take the pages, or if they would replace a file
/// that is not Warpheat's. Changes nothing.
llvm::Error checkSite(llvm::StringRef Folder);

/// Writes index.html in \p Folder, and a page for each source file. With a
/// profile, it is a report of that, with its kernels.
llvm::Error writeSite(llvm::StringRef Folder, const CoverageReport &Report,
                      const Profile *Trained = nullptr);

} // namespace warpheat

#endif
