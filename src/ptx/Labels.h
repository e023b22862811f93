#ifndef WARPHEAT_PTX_LABELS_H
#define WARPHEAT_PTX_LABELS_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// Resolves a function's labels. A label is scoped to the braces around it,
/// which inline assembly relies on.
class Labels {
public:
  explicit Labels(llvm::ArrayRef<Statement> Body);
  /// Returns the statement indices of the labels that the bra or brx at index
  /// \p Jump may go to.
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
