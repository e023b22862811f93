#ifndef WARPHEAT_REPORT_HTML_SITE_H
#define WARPHEAT_REPORT_HTML_SITE_H

#include "profile/Profile.h"
#include "report/coverage/Coverage.h"

#include "llvm/Support/Error.h"

namespace warpheat {

/// Fails if the pages cannot be written to \p Folder, or if they would replace
/// a file that Warpheat did not write. Changes nothing.
llvm::Error checkSite(llvm::StringRef Folder);

/// Writes index.html in \p Folder, and a page for each source file. If
/// \p Trained is set, the pages report on that profile and include its kernels.
llvm::Error writeSite(llvm::StringRef Folder, const CoverageReport &Report,
                      const Profile *Trained = nullptr);

} // namespace warpheat

#endif
