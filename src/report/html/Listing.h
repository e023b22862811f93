#ifndef WARPHEAT_REPORT_HTML_LISTING_H
#define WARPHEAT_REPORT_HTML_LISTING_H

#include "report/coverage/Coverage.h"
#include "support/SourceText.h"

#include "llvm/Support/raw_ostream.h"

namespace warpheat {

/// Prints a table of the file's lines, with their counts in the gutter. Lines
/// past the end of \p Source are shown without text. \p Hottest is the device
/// count that gets a full-length bar.
void printListing(llvm::raw_ostream &Out, const SourceText &Source,
                  const FileCoverage &File, uint64_t Hottest);

} // namespace warpheat

#endif
