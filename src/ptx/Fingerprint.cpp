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
  /// Also queues the symbol, when it is first met.
  std::string numberOf(const Symbol &Named);
  std::string renameOutside(StringRef Name);

  const Module &Ptx;
  std::string Out;
  std::vector<const Symbol *> Reached;
  DenseMap<const Symbol *, size_t> Numbers;
};

} // namespace

std::string CanonicalText::numberOf(const Symbol &Named) {
  const auto [Place, IsNew] = Numbers.try_emplace(&Named, Reached.size());
  if (IsNew)
    Reached.push_back(&Named);
  return "@" + utostr(Place->second);
}

std::string CanonicalText::renameOutside(StringRef Name) {
  const Symbol *Named = Ptx.find(Name);
  return Named ? numberOf(*Named) : Name.str();
}

/// Adds the words and punctuation of \p Text, however they were spaced.
void CanonicalText::add(StringRef Text,
                        function_ref<std::string(StringRef)> Rename) {
  const char *Done = Text.begin();
  const auto AddUpTo = [&](const char *End) {
    std::copy_if(Done, End, std::back_inserter(Out),
                 [](char Letter) { return !isSpace(Letter); });
  };
  for (const StringRef Word : wordsOf(Text)) {
    AddUpTo(Word.begin());
    Out += Rename(Word) + ' ';
    Done = Word.end();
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
  for (const Statement &Line : Function.Body) {
    // Line information brings labels that no instruction uses.
    if (isDebugInfo(Line) ||
        (Line.What == Statement::Label && !Names.Used.contains(Line.Name)))
      continue;
    // A register may be named as an opcode is.
    add(Line.Text, [&](StringRef Word) {
      const bool IsOpcode = Line.What == Statement::Instruction &&
                            Word.begin() >= Line.Name.begin() &&
                            Word.begin() < Line.Name.end();
      return IsOpcode ? Word.str() : Rename(Word);
    });
  }
}

std::string CanonicalText::of(const Symbol &Kernel) && {
  numberOf(Kernel);
  for (size_t Done = 0; Done < Reached.size();) {
    const Symbol &Next = *Reached[Done++];
    if (Next.isFunction())
      addFunction(Next);
    else
      addVariable(Next);
    Out += '\n';
  }
  return std::move(Out);
}

std::string fingerprint(const Module &Ptx, const Symbol &Kernel) {
  return utohexstr(xxh3_64bits(CanonicalText(Ptx).of(Kernel)),
                   /*LowerCase=*/true, /*Width=*/16);
}

} // namespace warpheat::ptx
