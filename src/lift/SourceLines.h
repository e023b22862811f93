#ifndef WARPHEAT_LIFT_SOURCELINES_H
#define WARPHEAT_LIFT_SOURCELINES_H

#include "ptx/Location.h"

#include "llvm/IR/DIBuilder.h"

namespace warpheat::lift {

/// Turns .loc directives into LLVM's line tables, with their inlined calls.
class SourceLines {
public:
  SourceLines(const ptx::Module &Ptx, llvm::Module &M);

  /// Returns the location for code that comes before the function's first .loc.
  llvm::DILocation *begin(const ptx::Symbol &Source, llvm::Function &F);
  llvm::DILocation *locate(const ptx::Statement &Loc, llvm::Function &F);
  void finish() { Builder.finalize(); }

private:
  llvm::DIFile *fileOf(ptx::Position At);
  llvm::DISubprogram *createSubprogram(llvm::StringRef Name,
                                       ptx::Position Start);
  llvm::DILocation *createLocation(llvm::DISubprogram &Function,
                                   ptx::Position At, llvm::DILocation *Caller);

  const ptx::Module &Ptx;
  llvm::DIBuilder Builder;
  llvm::StringMap<llvm::DISubprogram *> Inlined;
  /// The latest location at each position. An inlined_at gives only a position,
  /// and refers to the latest call there.
  std::map<ptx::Position, llvm::DILocation *> Latest;
};

} // namespace warpheat::lift

#endif
