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

/// These take the place of a LeftOutFile's side, in notes that `cover` only
/// prints. The first is about a module whose sources are not known, and names
/// its file or a kernel. The second is about a source file.
constexpr char UnknownSources[] = "module";
constexpr char OnlyOptimized[] = "optimized";

/// Implements abi::SubstituteCommand. A module that cannot get counters is no
/// error: it gets an empty substitute, and a note for the report.
llvm::Error writeSubstitute(llvm::StringRef RequestPath);

} // namespace warpheat::jit

#endif
