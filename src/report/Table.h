#ifndef WARPHEAT_REPORT_TABLE_H
#define WARPHEAT_REPORT_TABLE_H

#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace warpheat {

constexpr size_t RowsShown = 20;

using Row = std::vector<std::string>;

/// \p Alignments has an 'l' or an 'r' for each column.
void printTable(llvm::raw_ostream &Out, llvm::StringRef Alignments,
                llvm::ArrayRef<Row> Rows);

/// Returns text such as "1,234,567".
std::string formatCount(uint64_t Count);
/// Returns text such as "1.23 ms".
std::string formatTime(uint64_t Nanoseconds);
/// Demangles \p Name, which may have a "file;" prefix, and shortens it to fit a
/// table. A kernel that was instantiated for a lambda is identified by
/// \p LambdaLine, unless that is zero.
std::string formatFunction(llvm::StringRef Name, unsigned LambdaLine = 0);

} // namespace warpheat

#endif
