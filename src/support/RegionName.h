#ifndef WARPHEAT_SUPPORT_REGIONNAME_H
#define WARPHEAT_SUPPORT_REGIONNAME_H

#include "llvm/ADT/StringExtras.h"

#include <optional>

namespace warpheat {

/// Clang's name for an OpenMP target region, or for a function cut from one:
///
///   __omp_offloading_DEVICE_INODE_PARENT_lLINE[_COUNT][_omp_outlined...]
struct RegionName {
  static constexpr llvm::StringLiteral Prefix = "__omp_offloading_";

  /// Up to the end of the inode's number.
  llvm::StringRef File;
  /// The function that it is written in.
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
      RegionName Found = {Name.take_front(End), After.take_front(At), 0,
                          After.drop_front(At + 2)};
      if (!Found.Rest.consumeInteger(10, Found.Line))
        return Found;
    }
    return std::nullopt;
  }

  /// Without the rest.
  std::string stem() const {
    return (File + "_" + Parent + "_l" + llvm::Twine(Line)).str();
  }
};

inline bool isRegion(llvm::StringRef Name) {
  return Name.starts_with(RegionName::Prefix);
}

} // namespace warpheat

#endif
