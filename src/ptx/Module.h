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

/// Of braces in a function.
constexpr unsigned MaxNesting = 256;

struct Statement {
  enum Kind : uint8_t { Open, Close, Label, Directive, Instruction };

  Kind What = Instruction;
  llvm::StringRef Text;
  /// Such as "%p1", for "@%p1" and for "@!%p1".
  llvm::StringRef Guard;
  bool GuardNegated = false;
  /// Such as "bra.uni", ".loc" or a label's.
  llvm::StringRef Name;
  llvm::StringRef Operands;

  bool is(llvm::StringRef Opcode) const {
    return What == Instruction && Name.split('.').first == Opcode;
  }
  /// Commas in brackets count too.
  llvm::StringRef operand(unsigned Index) const;
  /// Of a call: a function's name, or a register.
  llvm::StringRef callee() const;
};

/// Of a variable or a parameter.
struct Declaration {
  llvm::StringRef Name;
  /// Such as ".global"; ".entry" or ".func" for a function.
  llvm::StringRef Space;
  /// Such as ".visible" or ".extern"; empty if only this module sees it.
  llvm::StringRef Linkage;
  /// The type of one element, such as ".f32"; empty for a texture or surface.
  llvm::StringRef Type;
  /// Zero for an array of unknown size, or an opaque type.
  uint64_t Bytes = 0;
  uint64_t Alignment = 0;
  /// True for a vector too.
  bool IsArray = false;
  bool IsManaged = false;
  /// What follows the equals sign, if there is one.
  llvm::StringRef Initializer;

  static Declaration parse(llvm::StringRef Text);
  /// Reads what follows a comma, as "b[4]" does in ".shared .u32 a, b[4];".
  Declaration another(llvm::StringRef Text) const;
};

struct Symbol : Declaration {
  /// Its definition, or else its declaration.
  llvm::StringRef Text;
  /// Of a function: the text before its body.
  llvm::StringRef Header;
  std::vector<Declaration> Results;
  std::vector<Declaration> Parameters;
  /// With the outer braces; empty unless it is a function's definition.
  std::vector<Statement> Body;

  bool isKernel() const { return Space == ".entry"; }
  bool isFunction() const { return isKernel() || Space == ".func"; }
};

/// Its texts are parts of a copy of the source in which comments are blank.
class Module {
public:
  static llvm::Expected<Module> parse(llvm::StringRef Source);
  static llvm::Expected<Module> read(llvm::StringRef Path);

  llvm::StringRef source() const { return Source; }
  size_t offsetOf(const char *Place) const { return Place - Blanked->data(); }
  /// Returns null if there is none. An alias gives the function that it names.
  const Symbol *find(llvm::StringRef Name) const;
  auto symbols() const { return llvm::make_second_range(Symbols); }
  /// Returns those that it defines.
  llvm::SmallVector<const Symbol *> kernels() const;

  /// 87 for ".version 8.7", and 90 for ".target sm_90a".
  unsigned Version = 0;
  unsigned Target = 0;
  /// The whole name, such as "sm_90a".
  llvm::StringRef TargetName;
  /// From the start to the end of those directives.
  llvm::StringRef Preamble;
  /// By the number that .loc uses.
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
  /// Never fails: what is not PTX comes out as an unknown instruction.
  explicit Fragment(llvm::StringRef Source);
  Fragment(const Fragment &) = delete;
  Fragment &operator=(const Fragment &) = delete;

  llvm::ArrayRef<Statement> statements() const { return Statements; }

private:
  std::string Blanked;
  std::vector<Statement> Statements;
};

/// Returns the size of a type such as ".f16x2", or zero if it is no type.
uint64_t bytesOfType(llvm::StringRef Type);

/// The names, numbers and dotted words of \p Text, in order.
llvm::SmallVector<llvm::StringRef> wordsOf(llvm::StringRef Text);

/// Changes to a module's text. Those at one place keep their order.
class Edits {
public:
  explicit Edits(const Module &M) : M(M) {}

  void insert(const char *Place, std::string Text) {
    replace({Place, 0}, std::move(Text));
  }
  /// No two may overlap.
  void replace(llvm::StringRef Old, std::string Text) {
    All.emplace(Old.begin(), std::pair(Old.end(), std::move(Text)));
  }
  std::string apply() &&;

private:
  const Module &M;
  /// By start: the end, and the new text.
  std::multimap<const char *, std::pair<const char *, std::string>> All;
};

} // namespace warpheat::ptx

#endif
