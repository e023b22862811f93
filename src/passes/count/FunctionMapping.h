// One function's coverage mapping, decoded so that a pass can change it.

#ifndef WARPHEAT_PASSES_COUNT_FUNCTIONMAPPING_H
#define WARPHEAT_PASSES_COUNT_FUNCTIONMAPPING_H

#include "passes/count/MappingRecords.h"

#include "llvm/ProfileData/Coverage/CoverageMapping.h"

namespace warpheat {

using MappedRegion = llvm::coverage::CounterMappingRegion;

/// Returns the position past all that a line has.
inline llvm::coverage::LineColPair endOfLine(unsigned Line) {
  return {Line, 1U << 20};
}

struct FunctionMapping {
  /// A region's FileID is an index into this, which gives the file's number in
  /// the module's list. The first is the function's own, and each of the others
  /// is one use of a macro.
  std::vector<unsigned> Files;
  std::vector<llvm::coverage::CounterExpression> Expressions;
  std::vector<MappedRegion> Regions;

  static llvm::Expected<FunctionMapping>
  read(const MappingRecord &Record, llvm::ArrayRef<std::string> ModuleFiles);
  void write(const MappingRecord &Record) const;

  /// Returns the first region, unless a constructor's initializers come before.
  const MappedRegion &body() const;
  /// A gap gives lines a count, and is no region of the report.
  void addGap(llvm::coverage::Counter Count, unsigned FileID,
              llvm::coverage::LineColPair Start,
              llvm::coverage::LineColPair End);
  /// Takes a part of the function's own file out, with the macros used there.
  void skip(llvm::coverage::LineColPair Start, llvm::coverage::LineColPair End);
};

/// Returns the paths of the files that the module's mappings name.
llvm::Expected<std::vector<std::string>> readMappedFiles(const llvm::Module &M);

} // namespace warpheat

#endif
