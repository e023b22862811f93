// A reader for PTX from any compiler. It finds where each statement starts and
// ends, and understands only what its users ask about. They change a module by
// editing its text, so whatever is not understood comes out as it went in.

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
  /// Zero for an array of unknown size, or an opaque type.
  uint64_t Bytes = 0;
  uint64_t Alignment = 0;

  static Declaration parse(llvm::StringRef Text);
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
  const Symbol *find(llvm::StringRef Name) const;
  auto symbols() const { return llvm::make_second_range(Symbols); }

  /// 87 for ".version 8.7", and 90 for ".target sm_90a".
  unsigned Version = 0;
  unsigned Target = 0;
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
};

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
