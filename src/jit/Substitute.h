// The side of `warpheat` in driver/count/Substitutes.h: it puts counters into a
// module that the program is loading.

#ifndef WARPHEAT_JIT_SUBSTITUTE_H
#define WARPHEAT_JIT_SUBSTITUTE_H

#include "llvm/Support/Error.h"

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

/// Implements abi::SubstituteCommand. A module that cannot get counters is no
/// error: it gets an empty substitute, and a note for the report.
llvm::Error writeSubstitute(llvm::StringRef RequestPath);

} // namespace warpheat::jit

#endif
