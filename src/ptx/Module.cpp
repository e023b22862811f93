#include "ptx/Module.h"

#include "support/Files.h"
#include "support/Messages.h"
#include "support/Text.h"

using namespace llvm;

namespace warpheat::ptx {

static bool isNamePart(char Letter) {
  return isAlnum(Letter) || Letter == '_' || Letter == '$' || Letter == '%';
}

/// The first of \p Stops that is in no string, or the size.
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
  Declaration Found;
  uint64_t Element = 0;
  uint64_t Count = 1;
  uint64_t Vector = 1;
  StringRef Previous;
  Found.Initializer = Text.split('=').second.trim("; \t\r\n");
  Text = Text.split('=').first;
  Found.IsArray = Text.contains('[');
  for (const StringRef Word : wordsOf(Text)) {
    uint64_t Number = 0;
    if (to_integer(Word, Number)) {
      // After the type, an alignment is that of what a pointer points to.
      if (Previous == ".align" && Element == 0)
        Found.Alignment = Number;
      else if (!Found.Name.empty())
        Count = SaturatingMultiply(Count, Number);
    } else if (is_contained({".visible", ".extern", ".weak", ".common"},
                            Word)) {
      Found.Linkage = Word;
    } else if (Word.front() != '.' && Found.Name.empty()) {
      Found.Name = Word;
    } else if (Found.Space.empty()) {
      Found.Space = Word;
    } else if (Word.starts_with(".v") && to_integer(Word.substr(2), Number)) {
      Count = Vector = Number;
      Found.IsArray = true;
    } else if (bytesOfType(Word) != 0) {
      Element = bytesOfType(Word);
      Found.Type = Word;
    }
    Found.IsManaged |= Word == ".managed";
    Previous = Word;
  }
  Found.Bytes = Text.contains("[]") ? 0 : SaturatingMultiply(Element, Count);
  Found.Alignment = Found.Alignment != 0 ? Found.Alignment : Element * Vector;
  return Found;
}

Declaration Declaration::another(StringRef Text) const {
  const std::string Whole = (Space + " " + Type + " " + Text).str();
  const Declaration Sized = parse(Whole);
  Declaration Next = *this;
  Next.Name = Text.ltrim().take_while(isNamePart);
  Next.Bytes = Sized.Bytes;
  Next.IsArray = Sized.IsArray;
  Next.Initializer = Text.split('=').second.trim("; \t\r\n");
  return Next;
}

static std::vector<Declaration> takeParameters(StringRef &Text) {
  std::vector<Declaration> Listed;
  Text = Text.ltrim();
  if (!Text.consume_front("("))
    return Listed;
  const auto [List, Rest] = Text.split(')');
  for (const StringRef Item : split(List, ','))
    if (!Item.trim().empty())
      Listed.push_back(Declaration::parse(Item));
  Text = Rest;
  return Listed;
}

namespace {

/// Takes statements from the front of a text that has no comments.
class Scanner {
public:
  explicit Scanner(StringRef Text) : Rest(Text) {}

  /// Returns false if the text ends before the statement does.
  bool readStatement(Statement &Next);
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
  Error fault(const char *Place, const Twine &What) const;
  void readLine(StringRef Directive);
  Error readSection();
  Error readSymbol();
  Error readFunction(Symbol &Function, StringRef Kind);
  Error readBody(Symbol &Function);

  Module &M;
};

Error Reader::fault(const char *Place, const Twine &What) const {
  return failure("line {0} of the PTX {1}",
                 M.source().take_front(M.offsetOf(Place)).count('\n') + 1,
                 What.str());
}

/// Each other statement ends with a semicolon.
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
    return fault(Text.begin(), "starts a section that does not end");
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

bool Scanner::readStatement(Statement &Next) {
  const char *Start = Rest.data();
  if (Rest.front() == '{' || Rest.front() == '}') {
    Next.What = Rest.front() == '{' ? Statement::Open : Statement::Close;
    Next.Text = take(1);
    return true;
  }
  const bool IsLine = endsWithItsLine(Rest, firstWord());
  if (!IsLine && Rest.consume_front("@")) {
    Rest = Rest.ltrim();
    Next.GuardNegated = Rest.consume_front("!");
    Rest = Rest.ltrim();
    Next.Guard = take(firstWord().size());
    Rest = Rest.ltrim();
  }
  Next.Name = take(firstWord().size());
  if (const StringRef After = Rest.ltrim();
      !IsLine && After.starts_with(":") && !After.starts_with("::")) {
    Rest = After.drop_front();
    Next.What = Statement::Label;
    Next.Text = since(Start);
    return true;
  }
  // Such as ld.shared::cta.u32.
  while (Rest.consume_front("::")) {
    take(firstWord().size());
    Next.Name = since(Next.Name.begin());
  }
  if (IsLine || Next.Name.starts_with("."))
    Next.What = Statement::Directive;
  Next.Operands = take(findOutsideStrings(Rest, IsLine ? "\n" : ";")).trim();
  const bool Ends = IsLine || Rest.consume_front(";");
  Next.Text = since(Start);
  return Ends;
}

Error Reader::readBody(Symbol &Function) {
  const char *Start = Rest.data();
  unsigned Depth = 0;
  do {
    if (atEnd())
      return fault(Start, "starts a function that does not end");
    Statement &Next = Function.Body.emplace_back();
    if (!readStatement(Next))
      return fault(Next.Text.begin(), "starts a statement that does not end");
    Depth += Next.What == Statement::Open ? 1 : 0;
    Depth -= Next.What == Statement::Close ? 1 : 0;
    if (Depth > MaxNesting)
      return fault(Next.Text.begin(),
                   "is inside more than " + Twine(MaxNesting) + " braces");
  } while (Depth > 0);
  return Error::success();
}

/// \p Kind is the word .entry or .func in its header.
Error Reader::readFunction(Symbol &Function, StringRef Kind) {
  const char *Start = Function.Header.data();
  // A pragma in the header has a semicolon of its own.
  for (StringRef Part = Function.Header;
       Part.contains(".pragma") && Rest.consume_front(";");)
    Part = take(findOutsideStrings(Rest, "{;"));
  Function.Header = since(Start);
  Function.Linkage = StringRef(Start, Kind.begin() - Start).trim();
  Function.Space = Kind;

  StringRef Signature = since(Kind.end()).ltrim();
  if (Signature.starts_with(".attribute"))
    Signature = Signature.split("))").second;
  Function.Results = takeParameters(Signature);
  Function.Name = Signature.ltrim().take_while(isNamePart);
  Signature = Signature.ltrim().substr(Function.Name.size());
  Function.Parameters = takeParameters(Signature);
  if (Rest.starts_with("{"))
    return readBody(Function);
  if (!Rest.consume_front(";"))
    return fault(Start, "starts a function that does not end");
  return Error::success();
}

Error Reader::readSymbol() {
  const char *Start = Rest.data();
  Symbol Found;
  Found.Header = take(findOutsideStrings(Rest, "{;="));
  const SmallVector<StringRef> Words = wordsOf(Found.Header);
  const StringRef *Kind = find_if(Words, [](StringRef Word) {
    return Word == ".entry" || Word == ".func";
  });
  if (Kind != Words.end()) {
    if (Error Failure = readFunction(Found, *Kind))
      return Failure;
  } else {
    take(findOutsideStrings(Rest, ";"));
    static_cast<Declaration &>(Found) = Declaration::parse(since(Start));
    if (!Rest.consume_front(";") || Found.Space == ".entry" ||
        Found.Space == ".func")
      return fault(Start, "starts a statement that does not end");
  }
  Found.Text = since(Start);
  if (Found.Space == ".alias")
    M.Aliases[Found.Name] = Words.back();
  if (Found.Name.empty() || Found.Space == ".alias")
    return Error::success();
  Symbol &Known = M.Symbols[Found.Name];
  if (!Known.Body.empty() && !Found.Body.empty())
    return fault(Start, "defines " + Found.Name + " again");
  if (Known.Body.empty())
    Known = std::move(Found);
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
  Module Read;
  Read.Source = Source;
  Read.Blanked = std::make_unique<std::string>(withoutComments(Source));
  if (Error Failure = Reader(Read).read())
    return Failure;
  return Read;
}

Expected<Module> Module::read(StringRef Path) {
  Expected<std::string> Text = readFile(Path);
  return Text ? parse(*Text) : Text.takeError();
}

const Symbol *Module::find(StringRef Name) const {
  const auto Alias = Aliases.find(Name);
  const auto *Found =
      Symbols.find(Alias == Aliases.end() ? Name : Alias->second);
  return Found == Symbols.end() ? nullptr : &Found->second;
}

SmallVector<const Symbol *> Module::kernels() const {
  SmallVector<const Symbol *> Defined;
  for (const Symbol &Next : symbols())
    if (Next.isKernel() && !Next.Body.empty())
      Defined.push_back(&Next);
  return Defined;
}

Fragment::Fragment(StringRef Source) : Blanked(withoutComments(Source)) {
  for (Scanner Text(Blanked); !Text.atEnd();) {
    Statement Next;
    Text.readStatement(Next);
    if (Next.Text != ";")
      Statements.push_back(Next);
  }
}

std::string Edits::apply() && {
  std::string Edited;
  size_t Copied = 0;
  for (const auto &[Start, Edit] : All) {
    Edited += M.source().slice(Copied, M.offsetOf(Start));
    Edited += Edit.second;
    Copied = M.offsetOf(Edit.first);
  }
  return Edited += M.source().substr(Copied);
}

} // namespace warpheat::ptx
