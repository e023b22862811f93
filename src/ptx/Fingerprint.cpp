// The compiler numbers many names by their position in the file: a kernel's
// $L__BB3_2 becomes $L__BB4_2 when another kernel is added above it. So we hash
// a text in which each name is replaced by the order of its first appearance.
// Only the names that mean something outside the module stay in it: those of
// the program's variables, and of functions that the driver supplies.

#include "ptx/Fingerprint.h"

#include "profile/NvccNames.h"
#include "ptx/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat::ptx {

namespace {

class CanonicalText {
public:
  explicit CanonicalText(const Module &Ptx) : Ptx(Ptx) {}
  std::string of(const Symbol &Kernel) &&;

private:
  void add(StringRef Text, function_ref<std::string(StringRef)> Rename);
  void addVariable(const Symbol &Variable);
  void addFunction(const Symbol &Function);
  /// Returns the symbol's canonical name, and queues the symbol if it is new.
  std::string numberOf(const Symbol &Symbol);
  std::string renameOutside(StringRef Name);

  const Module &Ptx;
  std::string Out;
  std::vector<const Symbol *> Reached;
  DenseMap<const Symbol *, size_t> Numbers;
};

} // namespace

std::string CanonicalText::numberOf(const Symbol &Symbol) {
  const auto [Entry, IsNew] = Numbers.try_emplace(&Symbol, Reached.size());
  if (IsNew)
    Reached.push_back(&Symbol);
  return "@" + utostr(Entry->second);
}

std::string CanonicalText::renameOutside(StringRef Name) {
  const Symbol *Referenced = Ptx.find(Name);
  return Referenced ? numberOf(*Referenced) : Name.str();
}

/// Adds the words and punctuation of \p Text, however they were spaced.
void CanonicalText::add(StringRef Text,
                        function_ref<std::string(StringRef)> Rename) {
  const char *Copied = Text.begin();
  const auto AddUpTo = [&](const char *End) {
    std::copy_if(Copied, End, std::back_inserter(Out),
                 [](char Letter) { return !isSpace(Letter); });
  };
  for (const StringRef Word : wordsOf(Text)) {
    AddUpTo(Word.begin());
    Out += Rename(Word) + ' ';
    Copied = Word.end();
  }
  AddUpTo(Text.end());
}

void CanonicalText::addVariable(const Symbol &Variable) {
  if (!isCompilerData(Variable))
    Out += stableName(Variable.Name) + ' ';
  add(Variable.Text, [&](StringRef Word) { return renameOutside(Word); });
}

void CanonicalText::addFunction(const Symbol &Function) {
  const FunctionNames Names(Function);
  DenseMap<StringRef, size_t> Locals;
  const auto Rename = [&](StringRef Word) {
    if (Names.isOutside(Word) || Word.data() == Function.Name.data())
      return renameOutside(Word);
    if (!Names.Declared.contains(Word))
      return Word.str();
    return "#" + utostr(Locals.try_emplace(Word, Locals.size()).first->second);
  };
  if (Function.Body.empty())
    Out += stableName(Function.Name) + ' ';
  add(Function.Header, Rename);
  for (const Statement &Statement : Function.Body) {
    // Line information adds labels that no instruction uses.
    if (isDebugInfo(Statement) || (Statement.Kind == Statement::Label &&
                                   !Names.Used.contains(Statement.Name)))
      continue;
    // A register may have the same name as an opcode.
    add(Statement.Text, [&](StringRef Word) {
      const bool IsOpcode = Statement.Kind == Statement::Instruction &&
                            Word.begin() >= Statement.Name.begin() &&
                            Word.begin() < Statement.Name.end();
      return IsOpcode ? Word.str() : Rename(Word);
    });
  }
}

std::string CanonicalText::of(const Symbol &Kernel) && {
  numberOf(Kernel);
  for (size_t Index = 0; Index < Reached.size();) {
    const Symbol &Symbol = *Reached[Index++];
    if (Symbol.isFunction())
      addFunction(Symbol);
    else
      addVariable(Symbol);
    Out += '\n';
  }
  return std::move(Out);
}

std::string fingerprint(const Module &Ptx, const Symbol &Kernel) {
  return utohexstr(xxh3_64bits(CanonicalText(Ptx).of(Kernel)),
                   /*LowerCase=*/true, /*Width=*/16);
}

} // namespace warpheat::ptx
