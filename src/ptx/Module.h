// The reader for PTX from any compiler, and for inline PTX. It finds where each
// statement starts and ends; Operation.h takes an instruction apart. Counters
// and grafts change a module by editing its text, so whatever is not understood
// comes out as it went in.

#ifndef WARPHEAT_PTX_MODULE_H
#define WARPHEAT_PTX_MODULE_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace warpheat::ptx {

/// Limits the nesting of braces in a function, and of constant expressions.
constexpr unsigned MaxNesting = 256;

struct Statement {
  enum StatementKind : uint8_t { Open, Close, Label, Directive, Instruction };

  StatementKind Kind = Instruction;
  llvm::StringRef Text;
  /// The guard's predicate register: "%p1" for both "@%p1" and "@!%p1".
  llvm::StringRef Guard;
  bool GuardNegated = false;
  /// The opcode with its modifiers, the directive, or the label's name, such as
  /// "bra.uni" or ".loc".
  llvm::StringRef Name;
  llvm::StringRef Operands;

  bool is(llvm::StringRef Opcode) const {
    return Kind == Instruction && Name.split('.').first == Opcode;
  }
  /// Returns an operand, splitting at every comma, even one inside brackets.
  llvm::StringRef operand(unsigned Index) const;
  /// Returns a call's target, which is a function's name or a register.
  llvm::StringRef callee() const;
};

/// The declaration of a variable or a parameter.
struct Declaration {
  llvm::StringRef Name;
  /// The state space, such as ".global". A function has ".entry" or ".func".
  llvm::StringRef Space;
  /// The linkage, such as ".visible" or ".extern". It is empty if only this
  /// module sees the name.
  llvm::StringRef Linkage;
  /// The type of one element, such as ".f32"; empty for a texture or surface.
  llvm::StringRef Type;
  /// The size is zero for an array of unknown size, or an opaque type.
  uint64_t Bytes = 0;
  uint64_t Alignment = 0;
  /// A vector counts as an array too.
  bool IsArray = false;
  bool IsManaged = false;
  /// What follows the equals sign, if there is one.
  llvm::StringRef Initializer;

  static Declaration parse(llvm::StringRef Text);
  /// Parses a further name of this declaration, such as "b[4]" in ".shared .u32
  /// a, b[4];".
  Declaration parseNext(llvm::StringRef Text) const;
};

struct Symbol : Declaration {
  /// The symbol's definition, or its declaration if it has no definition.
  llvm::StringRef Text;
  /// The text before a function's body.
  llvm::StringRef Header;
  std::vector<Declaration> Results;
  std::vector<Declaration> Parameters;
  /// A function definition's statements, including the outer braces. Any other
  /// symbol has none.
  std::vector<Statement> Body;

  bool isKernel() const { return Space == ".entry"; }
  bool isFunction() const { return isKernel() || Space == ".func"; }
};

/// A parsed PTX file. Its StringRefs point into a copy of the source in which
/// comments are replaced by blanks.
class Module {
public:
  static llvm::Expected<Module> parse(llvm::StringRef Source);
  static llvm::Expected<Module> read(llvm::StringRef Path);

  llvm::StringRef source() const { return Source; }
  size_t offsetOf(const char *At) const { return At - Blanked->data(); }
  /// Returns the symbol with that name, or null. An alias resolves to the
  /// function that it names.
  const Symbol *find(llvm::StringRef Name) const;
  auto symbols() const { return llvm::make_second_range(Symbols); }
  /// Returns true if the module was compiled with -G.
  bool isDebugBuild() const { return Preamble.contains("debug"); }
  /// Returns the kernels that the module defines.
  llvm::SmallVector<const Symbol *> kernels() const;

  /// Version is 87 for ".version 8.7", and Target is 90 for ".target sm_90a".
  unsigned Version = 0;
  unsigned Target = 0;
  /// The target's full name, such as "sm_90a".
  llvm::StringRef TargetName;
  /// The text up to the end of the .version, .target and .address_size
  /// directives.
  llvm::StringRef Preamble;
  /// The source files' paths, by the number that .loc uses.
  std::map<unsigned, std::string> Files;
  /// The debug strings, by label.
  llvm::StringMap<std::string> Strings;

private:
  friend class Reader;

  std::string Source;
  std::unique_ptr<std::string> Blanked;
  llvm::MapVector<llvm::StringRef, Symbol> Symbols;
  llvm::StringMap<llvm::StringRef> Aliases;
};

/// The statements of one piece of inline PTX, whose braces need not match.
class Fragment {
public:
  /// Never fails: text that is not PTX becomes an unknown instruction.
  explicit Fragment(llvm::StringRef Source);
  Fragment(const Fragment &) = delete;
  Fragment &operator=(const Fragment &) = delete;

  llvm::ArrayRef<Statement> statements() const { return Statements; }

private:
  std::string Blanked;
  std::vector<Statement> Statements;
};

/// Returns the size of a type such as ".f16x2", or zero if \p Type is not a
/// type.
uint64_t bytesOfType(llvm::StringRef Type);

/// Returns the names, numbers and dotted words of \p Text, in order.
llvm::SmallVector<llvm::StringRef> wordsOf(llvm::StringRef Text);

/// Changes to a module's text. Changes at the same point keep their order.
class Edits {
public:
  explicit Edits(const Module &M) : M(M) {}

  void insert(const char *At, std::string Text) {
    replace({At, 0}, std::move(Text));
  }
  /// The replaced ranges must not overlap.
  void replace(llvm::StringRef Old, std::string Text) {
    Replacements.emplace(Old.begin(), std::pair(Old.end(), std::move(Text)));
  }
  std::string apply() &&;

private:
  const Module &M;
  /// Maps the start of each replaced range to its end and its new text.
  std::multimap<const char *, std::pair<const char *, std::string>>
      Replacements;
};

} // namespace warpheat::ptx

#endif
