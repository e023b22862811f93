#ifndef WARPHEAT_CPU_PTX_SYNTAX_H
#define WARPHEAT_CPU_PTX_SYNTAX_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace warpheat::cpu::ptx {

/// `@!Guard Opcode.Modifier.Modifier Operand, Operand;`. A declaration's opcode
/// is "reg", and a scope's brace is an opcode too.
struct Statement {
  llvm::StringRef Guard;
  /// The opcode with its modifiers.
  llvm::StringRef Name;
  llvm::StringRef Opcode;
  llvm::SmallVector<llvm::StringRef> Modifiers;
  llvm::SmallVector<llvm::StringRef> Operands;
};

/// Never fails: what is no PTX comes out as an unknown opcode or operand.
llvm::SmallVector<Statement> parse(llvm::StringRef Text);
/// Splits at the commas that are not inside braces.
llvm::SmallVector<llvm::StringRef> splitOperands(llvm::StringRef Text);

} // namespace warpheat::cpu::ptx

#endif
