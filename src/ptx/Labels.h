#ifndef WARPHEAT_PTX_LABELS_H
#define WARPHEAT_PTX_LABELS_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// A label belongs to the braces around it; inline assembly relies on that.
class Labels {
public:
  explicit Labels(llvm::ArrayRef<Statement> Body);
  /// The labels that a bra or brx at this index names, as indices.
  llvm::Expected<llvm::SmallVector<unsigned, 1>> targetsOf(unsigned Jump) const;

private:
  llvm::Expected<unsigned> find(llvm::StringRef Name, unsigned User) const;

  llvm::ArrayRef<Statement> Body;
  /// For each statement, the brace that opens its scope.
  std::vector<unsigned> Scopes;
  llvm::DenseMap<std::pair<unsigned, llvm::StringRef>, unsigned> Defined;
};

} // namespace warpheat::ptx

#endif
