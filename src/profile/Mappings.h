// Device coverage mappings. No tool can read them out of a fat binary, and the
// GPU has no use for them, so they travel in a section of the host's object.

#ifndef WARPHEAT_PROFILE_MAPPINGS_H
#define WARPHEAT_PROFILE_MAPPINGS_H

#include "abi/Manifest.h"
#include "profile/CounterLayout.h"

#include <string>
#include <vector>

namespace warpheat {

/// The suffix of the file of encoded mappings that a device compile writes for
/// its host compile.
constexpr llvm::StringLiteral MappingsSuffix = ".mappings";

/// The coverage mapping of one source file, for one target.
struct Mapping {
  std::string Target;
  /// The mapping, in the format that `llvm-cov convert-for-testing` writes.
  std::string Bytes;
};

/// Returns Mapping::Bytes, given the contents of LLVM's two coverage sections.
llvm::Expected<std::string> packMapping(const CounterLayout &Layout,
                                        llvm::StringRef Files,
                                        llvm::StringRef Functions);

/// Returns the mapping as an entry of abi::MappingSection. Entries can be
/// concatenated.
std::string encode(const Mapping &Entry);

llvm::Expected<std::vector<Mapping>> decodeMappings(llvm::StringRef Entries);
/// Returns the concatenated contents of the mappings files below \p Folder.
llvm::Expected<std::string> gatherMappings(llvm::StringRef Folder);

/// Returns one file for LLVM's coverage reader, with all the mappings of
/// \p Target.
llvm::Expected<std::string> joinMappings(llvm::ArrayRef<Mapping> All,
                                         llvm::StringRef Target);

/// Returns those of \p Paths that contain coverage mappings of host code.
std::vector<std::string> withHostMappings(llvm::ArrayRef<std::string> Paths);

/// Returns the device mappings in an object, executable or shared library.
llvm::Expected<std::vector<Mapping>> readMappings(llvm::StringRef Path);

} // namespace warpheat

#endif
