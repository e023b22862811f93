#ifndef WARPHEAT_SUPPORT_REGIONNAME_H
#define WARPHEAT_SUPPORT_REGIONNAME_H

#include "llvm/ADT/StringExtras.h"

#include <optional>

namespace warpheat {

/// Clang's name for an OpenMP target region, or a function outlined from one:
///
///   __omp_offloading_DEVICE_INODE_PARENT_lLINE[_COUNT][_omp_outlined...]
struct RegionName {
  static constexpr llvm::StringLiteral Prefix = "__omp_offloading_";

  /// The start of the name, through INODE. It identifies the source file.
  llvm::StringRef File;
  /// The function that contains the region.
  llvm::StringRef Parent;
  unsigned Line = 0;
  llvm::StringRef Rest;

  static std::optional<RegionName> parse(llvm::StringRef Name) {
    if (!Name.starts_with(Prefix))
      return std::nullopt;
    const size_t End = Name.find('_', Name.find('_', Prefix.size()) + 1);
    const llvm::StringRef After = Name.substr(End).substr(1);
    for (size_t At = After.rfind("_l"); At != llvm::StringRef::npos;
         At = After.take_front(At).rfind("_l")) {
      RegionName Parsed = {Name.take_front(End), After.take_front(At), 0,
                           After.drop_front(At + 2)};
      if (!Parsed.Rest.consumeInteger(10, Parsed.Line))
        return Parsed;
    }
    return std::nullopt;
  }

  /// Returns the name without Rest.
  std::string stem() const {
    return (File + "_" + Parent + "_l" + llvm::Twine(Line)).str();
  }
};

inline bool isRegion(llvm::StringRef Name) {
  return Name.starts_with(RegionName::Prefix);
}

} // namespace warpheat

#endif
