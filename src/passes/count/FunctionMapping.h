// One function's coverage mapping, decoded so that a pass can change it.

#ifndef WARPHEAT_PASSES_COUNT_FUNCTIONMAPPING_H
#define WARPHEAT_PASSES_COUNT_FUNCTIONMAPPING_H

#include "passes/count/MappingRecords.h"

#include "llvm/ProfileData/Coverage/CoverageMapping.h"

namespace warpheat {

using MappedRegion = llvm::coverage::CounterMappingRegion;

/// Returns a position past the last column of \p Line.
inline llvm::coverage::LineColPair endOfLine(unsigned Line) {
  return {Line, 1U << 20};
}

struct FunctionMapping {
  /// A region's FileID is an index into this vector, which gives the file's
  /// number in the module's list. The first entry is the function's own file,
  /// and each other entry is one macro expansion.
  std::vector<unsigned> Files;
  std::vector<llvm::coverage::CounterExpression> Expressions;
  std::vector<MappedRegion> Regions;

  static llvm::Expected<FunctionMapping>
  read(const MappingRecord &Record, llvm::ArrayRef<std::string> ModuleFiles);
  void write(const MappingRecord &Record) const;

  /// Returns the region of the function's body. It is the first region, unless
  /// a constructor's initializers come before it.
  const MappedRegion &body() const;
  /// Adds a gap, which gives lines a count but is not reported as a region.
  void addGap(llvm::coverage::Counter Count, unsigned FileID,
              llvm::coverage::LineColPair Start,
              llvm::coverage::LineColPair End);
  /// Marks a range of the function's own file as skipped, and removes the
  /// regions and macro expansions in it.
  void skip(llvm::coverage::LineColPair Start, llvm::coverage::LineColPair End);
};

/// Returns the paths of the files that the module's mappings name.
llvm::Expected<std::vector<std::string>> readMappedFiles(const llvm::Module &M);

} // namespace warpheat

#endif
