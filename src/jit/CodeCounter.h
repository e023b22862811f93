// Puts counters into one piece of PTX, and leaves `cover` what it needs to
// report them, or the reason why there are none.

#ifndef WARPHEAT_JIT_CODECOUNTER_H
#define WARPHEAT_JIT_CODECOUNTER_H

#include "abi/CodeRecords.h"
#include "abi/LoadedModules.h"
#include "ptx/Module.h"

#include <set>

namespace warpheat::jit {

/// What `cover` puts in the folder of abi/LoadedModules.h for this: a folder
/// for abi/CodeRecords.h, and links to two folders of the cache.
constexpr char RecordsFolder[] = "records";
constexpr char CubinsLink[] = "cubins";
constexpr char StringsLink[] = "strings";

/// These take the place of a LeftOutFile's side, in other notes for `cover`.
/// This one is about a module whose sources are not known.
constexpr char UnknownSources[] = "module";
/// This one is about a source that came as optimized PTX.
constexpr char OnlyOptimized[] = "optimized";
/// This one's reason is the versionOf a source when its module was loaded.
constexpr char Version[] = "version";

std::string versionOf(llvm::StringRef Path);

/// Returns true if \p Ptx has the markers of profile/PythonOutlines.h.
bool hasMarkers(llvm::StringRef Ptx);

class CodeCounter {
public:
  /// \p Folder is that of abi/LoadedModules.h.
  CodeCounter(llvm::StringRef Folder, const abi::SubstituteRequest &Request)
      : Folder(Folder), Request(Request) {}

  /// Returns the code with counters, or an empty string if it gets none.
  llvm::Expected<std::string> count(const abi::CodeRecord &Origin,
                                    bool IsRelocatable) const;

  /// Returns the files that counters in \p Ptx would describe, and keeps only
  /// those in \p Ptx.
  llvm::Expected<std::set<std::string>>
  findSources(const abi::CodeRecord &Origin, ptx::Module &Ptx) const;
  llvm::Error leaveOut(const std::set<std::string> &Sources,
                       llvm::StringRef Reason) const;
  /// Notes a module whose sources are not known. \p Function may be empty.
  llvm::Error noteUnknown(llvm::StringRef Function,
                          const std::string &Reason) const;

private:
  llvm::Error checkSource(const abi::CodeRecord &Origin,
                          llvm::StringRef Source) const;
  llvm::Expected<std::string> instrument(const abi::CodeRecord &Origin,
                                         const ptx::Module &Ptx,
                                         const std::set<std::string> &Sources,
                                         bool IsRelocatable) const;

  const llvm::StringRef Folder;
  const abi::SubstituteRequest &Request;
};

} // namespace warpheat::jit

#endif
