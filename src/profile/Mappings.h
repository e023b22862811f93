// Device coverage mappings. No tool can read them out of a fat binary, and the
// GPU has no use for them, so they travel in a section of the host's object.

#ifndef WARPHEAT_PROFILE_MAPPINGS_H
#define WARPHEAT_PROFILE_MAPPINGS_H

#include "abi/Manifest.h"
#include "profile/CounterLayout.h"

#include <string>
#include <vector>

namespace warpheat {

constexpr llvm::StringLiteral MappingSection = abi::MappingSection;

/// Of a file of entries, as a device compile writes for its host compile.
constexpr llvm::StringLiteral MappingsSuffix = ".mappings";

/// Of one source file, for one target.
struct Mapping {
  std::string Target;
  /// In the format that `llvm-cov convert-for-testing` writes.
  std::string Bytes;
};

/// Mapping::Bytes, from what LLVM's two sections for coverage would hold.
llvm::Expected<std::string> packMapping(const CounterLayout &Layout,
                                        llvm::StringRef Files,
                                        llvm::StringRef Functions);

/// An entry of the section. Entries can be joined end to end.
std::string encode(const Mapping &Entry);

llvm::Expected<std::vector<Mapping>> decodeMappings(llvm::StringRef Entries);
/// Joins the files of entries in a folder.
llvm::Expected<std::string> gatherMappings(llvm::StringRef Folder);

/// One file for LLVM's coverage reader, with all the mappings of \p Target.
llvm::Expected<std::string> joinMappings(llvm::ArrayRef<Mapping> All,
                                         llvm::StringRef Target);

/// Those of the files in which that reader finds mappings of host code.
std::vector<std::string> withHostMappings(llvm::ArrayRef<std::string> Paths);

/// Those of an object, executable or shared library.
llvm::Expected<std::vector<Mapping>> readMappings(llvm::StringRef Path);

} // namespace warpheat

#endif
