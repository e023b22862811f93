#include "ptx/Module.h"

#include "support/Files.h"
#include "support/Messages.h"
#include "support/Text.h"

using namespace llvm;

namespace warpheat::ptx {

static bool isNamePart(char Letter) {
  return isAlnum(Letter) || Letter == '_' || Letter == '$' || Letter == '%';
}

/// Returns the index of the first character of \p Stops that is outside any
/// string literal, or the size of \p Text.
static size_t findOutsideStrings(StringRef Text, StringRef Stops) {
  size_t At = 0;
  while (At < Text.size() && !Stops.contains(Text[At]))
    At += Text[At] == '"' ? stringLength(Text.substr(At)) : 1;
  return At;
}

SmallVector<StringRef> wordsOf(StringRef Text) {
  SmallVector<StringRef> Words;
  while (!Text.empty()) {
    size_t Length = Text.front() == '"' ? stringLength(Text) : 1;
    if (isNamePart(Text.front()) || Text.front() == '.') {
      Length += Text.drop_front().take_while(isNamePart).size();
      Words.push_back(Text.take_front(Length));
    }
    Text = Text.drop_front(Length);
  }
  return Words;
}

StringRef Statement::operand(unsigned Index) const {
  StringRef Rest = Operands;
  for (; Index > 0; --Index)
    Rest = Rest.split(',').second;
  return Rest.split(',').first.trim();
}

StringRef Statement::callee() const {
  const StringRef Rest =
      Operands.starts_with("(") ? Operands.split(')').second : Operands;
  return Rest.ltrim(", \t\r\n").take_while(isNamePart);
}

uint64_t bytesOfType(StringRef Type) {
  uint64_t Bits = 0;
  if (!Type.consume_front(".bf") && !Type.consume_front(".b") &&
      !Type.consume_front(".u") && !Type.consume_front(".s") &&
      !Type.consume_front(".f"))
    return 0;
  return Type.consumeInteger(10, Bits) ? 0 : Bits / 8 * (Type == "x2" ? 2 : 1);
}

Declaration Declaration::parse(StringRef Text) {
  Declaration Result;
  uint64_t Element = 0;
  uint64_t Count = 1;
  uint64_t Vector = 1;
  StringRef Previous;
  Result.Initializer = Text.split('=').second.trim("; \t\r\n");
  Text = Text.split('=').first;
  Result.IsArray = Text.contains('[');
  for (const StringRef Word : wordsOf(Text)) {
    uint64_t Number = 0;
    if (to_integer(Word, Number)) {
      // An alignment that follows the type applies to what a pointer points to.
      if (Previous == ".align" && Element == 0)
        Result.Alignment = Number;
      else if (!Result.Name.empty())
        Count = SaturatingMultiply(Count, Number);
    } else if (is_contained({".visible", ".extern", ".weak", ".common"},
                            Word)) {
      Result.Linkage = Word;
    } else if (Word.front() != '.' && Result.Name.empty()) {
      Result.Name = Word;
    } else if (Result.Space.empty()) {
      Result.Space = Word;
    } else if (Word.starts_with(".v") && to_integer(Word.substr(2), Number)) {
      Count = Vector = Number;
      Result.IsArray = true;
    } else if (bytesOfType(Word) != 0) {
      Element = bytesOfType(Word);
      Result.Type = Word;
    }
    Result.IsManaged |= Word == ".managed";
    Previous = Word;
  }
  Result.Bytes = Text.contains("[]") ? 0 : SaturatingMultiply(Element, Count);
  Result.Alignment =
      Result.Alignment != 0 ? Result.Alignment : Element * Vector;
  return Result;
}

Declaration Declaration::parseNext(StringRef Text) const {
  const std::string Standalone = (Space + " " + Type + " " + Text).str();
  const Declaration Sized = parse(Standalone);
  Declaration Result = *this;
  Result.Name = Text.ltrim().take_while(isNamePart);
  Result.Bytes = Sized.Bytes;
  Result.IsArray = Sized.IsArray;
  Result.Initializer = Text.split('=').second.trim("; \t\r\n");
  return Result;
}

static std::vector<Declaration> takeParameters(StringRef &Text) {
  std::vector<Declaration> Parameters;
  Text = Text.ltrim();
  if (!Text.consume_front("("))
    return Parameters;
  const auto [List, Rest] = Text.split(')');
  for (const StringRef Item : split(List, ','))
    if (!Item.trim().empty())
      Parameters.push_back(Declaration::parse(Item));
  Text = Rest;
  return Parameters;
}

namespace {

/// Reads statements from the front of a text that has no comments.
class Scanner {
public:
  explicit Scanner(StringRef Text) : Rest(Text) {}

  /// Returns false if the text ends before the statement does.
  bool readStatement(Statement &Statement);
  bool atEnd() { return (Rest = Rest.ltrim()).empty(); }

protected:
  StringRef take(size_t Length) {
    const StringRef Taken = Rest.take_front(Length);
    Rest = Rest.substr(Length);
    return Taken;
  }
  StringRef since(const char *Start) const {
    return {Start, static_cast<size_t>(Rest.data() - Start)};
  }
  StringRef firstWord() const {
    return Rest.take_while(
        [](char Letter) { return isNamePart(Letter) || Letter == '.'; });
  }

  StringRef Rest;
};

} // namespace

class Reader : Scanner {
public:
  explicit Reader(Module &M) : Scanner(*M.Blanked), M(M) {}
  Error read();

private:
  Error errorAt(const char *At, const Twine &Problem) const;
  void readLine(StringRef Directive);
  Error readSection();
  Error readSymbol();
  Error readFunction(Symbol &Function, StringRef Keyword);
  Error readBody(Symbol &Function);

  Module &M;
};

Error Reader::errorAt(const char *At, const Twine &Problem) const {
  return failure("line {0} of the PTX {1}",
                 M.source().take_front(M.offsetOf(At)).count('\n') + 1,
                 Problem.str());
}

/// Returns true if a newline ends the statement, rather than a semicolon.
static bool endsWithItsLine(StringRef Text, StringRef Word) {
  return Text.starts_with("@@") || Text.starts_with("#") ||
         is_contained({".version", ".target", ".address_size", ".file", ".loc"},
                      Word);
}

void Reader::readLine(StringRef Directive) {
  StringRef Value = take(Rest.find('\n')).substr(Directive.size()).ltrim();
  unsigned Number = 0;
  if (Directive == ".target")
    M.TargetName = Value.take_while(isNamePart);
  Value.consume_front("sm_");
  if (Value.consumeInteger(10, Number))
    return;
  if (Directive == ".file") {
    M.Files[Number] = unquoted(Value);
    return;
  }
  unsigned Minor = 0;
  if (Directive == ".version" && to_integer(Value.substr(1).trim(), Minor))
    M.Version = (Number * 10) + Minor;
  if (Directive == ".target")
    M.Target = Number;
  if (M.Symbols.empty())
    M.Preamble = since(M.Blanked->data());
}

Error Reader::readSection() {
  const StringRef Text = take(SaturatingAdd<size_t>(Rest.find('}'), 1));
  if (!Text.ends_with("}"))
    return errorAt(Text.begin(), "starts a section that does not end");
  const auto [Header, Contents] = Text.split('{');
  if (!Header.contains(".debug_str"))
    return Error::success();
  std::string *Current = nullptr;
  for (const StringRef Word : wordsOf(Contents)) {
    unsigned Byte = 0;
    if (Word.front() == '.')
      continue;
    if (!to_integer(Word, Byte))
      Current = &M.Strings[Word];
    else if (Current)
      *Current += static_cast<char>(Byte);
  }
  return Error::success();
}

bool Scanner::readStatement(Statement &Statement) {
  const char *Start = Rest.data();
  if (Rest.front() == '{' || Rest.front() == '}') {
    Statement.Kind = Rest.front() == '{' ? Statement::Open : Statement::Close;
    Statement.Text = take(1);
    return true;
  }
  const bool IsLine = endsWithItsLine(Rest, firstWord());
  if (!IsLine && Rest.consume_front("@")) {
    Rest = Rest.ltrim();
    Statement.GuardNegated = Rest.consume_front("!");
    Rest = Rest.ltrim();
    Statement.Guard = take(firstWord().size());
    Rest = Rest.ltrim();
  }
  Statement.Name = take(firstWord().size());
  if (const StringRef After = Rest.ltrim();
      !IsLine && After.starts_with(":") && !After.starts_with("::")) {
    Rest = After.drop_front();
    Statement.Kind = Statement::Label;
    Statement.Text = since(Start);
    return true;
  }
  // A modifier may contain "::", as in ld.shared::cta.u32.
  while (Rest.consume_front("::")) {
    take(firstWord().size());
    Statement.Name = since(Statement.Name.begin());
  }
  if (IsLine || Statement.Name.starts_with("."))
    Statement.Kind = Statement::Directive;
  Statement.Operands =
      take(findOutsideStrings(Rest, IsLine ? "\n" : ";")).trim();
  const bool Ends = IsLine || Rest.consume_front(";");
  Statement.Text = since(Start);
  return Ends;
}

Error Reader::readBody(Symbol &Function) {
  const char *Start = Rest.data();
  unsigned Depth = 0;
  do {
    if (atEnd())
      return errorAt(Start, "starts a function that does not end");
    Statement &Statement = Function.Body.emplace_back();
    if (!readStatement(Statement))
      return errorAt(Statement.Text.begin(),
                     "starts a statement that does not end");
    Depth += Statement.Kind == Statement::Open ? 1 : 0;
    Depth -= Statement.Kind == Statement::Close ? 1 : 0;
    if (Depth > MaxNesting)
      return errorAt(Statement.Text.begin(),
                     "is inside more than " + Twine(MaxNesting) + " braces");
  } while (Depth > 0);
  return Error::success();
}

/// \p Keyword is the word .entry or .func in the function's header.
Error Reader::readFunction(Symbol &Function, StringRef Keyword) {
  const char *Start = Function.Header.data();
  // A pragma in the header has a semicolon of its own.
  for (StringRef Part = Function.Header;
       Part.contains(".pragma") && Rest.consume_front(";");)
    Part = take(findOutsideStrings(Rest, "{;"));
  Function.Header = since(Start);
  Function.Linkage = StringRef(Start, Keyword.begin() - Start).trim();
  Function.Space = Keyword;

  StringRef Signature = since(Keyword.end()).ltrim();
  if (Signature.starts_with(".attribute"))
    Signature = Signature.split("))").second;
  Function.Results = takeParameters(Signature);
  Function.Name = Signature.ltrim().take_while(isNamePart);
  Signature = Signature.ltrim().substr(Function.Name.size());
  Function.Parameters = takeParameters(Signature);
  if (Rest.starts_with("{"))
    return readBody(Function);
  if (!Rest.consume_front(";"))
    return errorAt(Start, "starts a function that does not end");
  return Error::success();
}

Error Reader::readSymbol() {
  const char *Start = Rest.data();
  Symbol Parsed;
  Parsed.Header = take(findOutsideStrings(Rest, "{;="));
  const SmallVector<StringRef> Words = wordsOf(Parsed.Header);
  const StringRef *Keyword = find_if(Words, [](StringRef Word) {
    return Word == ".entry" || Word == ".func";
  });
  if (Keyword != Words.end()) {
    if (Error Failure = readFunction(Parsed, *Keyword))
      return Failure;
  } else {
    take(findOutsideStrings(Rest, ";"));
    static_cast<Declaration &>(Parsed) = Declaration::parse(since(Start));
    if (!Rest.consume_front(";") || Parsed.Space == ".entry" ||
        Parsed.Space == ".func")
      return errorAt(Start, "starts a statement that does not end");
  }
  Parsed.Text = since(Start);
  if (Parsed.Space == ".alias")
    M.Aliases[Parsed.Name] = Words.back();
  if (Parsed.Name.empty() || Parsed.Space == ".alias")
    return Error::success();
  Symbol &Existing = M.Symbols[Parsed.Name];
  if (!Existing.Body.empty() && !Parsed.Body.empty())
    return errorAt(Start, "defines " + Parsed.Name + " again");
  if (Existing.Body.empty())
    Existing = std::move(Parsed);
  return Error::success();
}

Error Reader::read() {
  while (!atEnd()) {
    const StringRef Word = firstWord();
    if (endsWithItsLine(Rest, Word))
      readLine(Word);
    else if (Error Failure = Word == ".section" ? readSection() : readSymbol())
      return Failure;
  }
  if (M.Version == 0 || M.Target == 0 || M.Preamble.empty())
    return failure("the PTX does not start with .version and .target");
  return Error::success();
}

Expected<Module> Module::parse(StringRef Source) {
  Module Result;
  Result.Source = Source;
  Result.Blanked = std::make_unique<std::string>(withoutComments(Source));
  if (Error Failure = Reader(Result).read())
    return Failure;
  return Result;
}

Expected<Module> Module::read(StringRef Path) {
  Expected<std::string> Text = readFile(Path);
  return Text ? parse(*Text) : Text.takeError();
}

const Symbol *Module::find(StringRef Name) const {
  const auto Alias = Aliases.find(Name);
  const auto *Entry =
      Symbols.find(Alias == Aliases.end() ? Name : Alias->second);
  return Entry == Symbols.end() ? nullptr : &Entry->second;
}

SmallVector<const Symbol *> Module::kernels() const {
  SmallVector<const Symbol *> Defined;
  for (const Symbol &Symbol : symbols())
    if (Symbol.isKernel() && !Symbol.Body.empty())
      Defined.push_back(&Symbol);
  return Defined;
}

Fragment::Fragment(StringRef Source) : Blanked(withoutComments(Source)) {
  for (Scanner Text(Blanked); !Text.atEnd();) {
    Statement Statement;
    Text.readStatement(Statement);
    if (Statement.Text != ";")
      Statements.push_back(Statement);
  }
}

std::string Edits::apply() && {
  std::string Edited;
  size_t Copied = 0;
  for (const auto &[Start, Edit] : Replacements) {
    Edited += M.source().slice(Copied, M.offsetOf(Start));
    Edited += Edit.second;
    Copied = M.offsetOf(Edit.first);
  }
  return Edited += M.source().substr(Copied);
}

} // namespace warpheat::ptx
