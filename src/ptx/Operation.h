#ifndef WARPHEAT_PTX_OPERATION_H
#define WARPHEAT_PTX_OPERATION_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// An instruction or a directive, taken apart. For
///
///   ld.global.v2.f32 {%f1, %f2}, [%rd1+8];
///
/// the opcode is "ld", the modifiers are "global", "v2" and "f32", and there
/// are two operands.
struct Operation {
  llvm::StringRef Opcode;
  llvm::SmallVector<llvm::StringRef> Modifiers;
  llvm::SmallVector<llvm::StringRef> Operands;

  static Operation of(const Statement &Parsed);

  bool has(llvm::StringRef Modifier) const {
    return is_contained(Modifiers, Modifier);
  }
  bool hasAny(std::initializer_list<llvm::StringRef> Candidates) const {
    return any_of(Candidates,
                  [&](llvm::StringRef Modifier) { return has(Modifier); });
  }
  /// Returns the opcode with its modifiers.
  std::string name() const;
};

/// Splits at the commas that are outside all brackets, braces and parentheses.
llvm::SmallVector<llvm::StringRef> splitOperands(llvm::StringRef Text);

/// Splits "name+8" or "name-8" into the name and an expression. The name is
/// empty if \p Text does not start with a name.
std::pair<llvm::StringRef, llvm::StringRef> splitOffset(llvm::StringRef Text);

} // namespace warpheat::ptx

#endif
