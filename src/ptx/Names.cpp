#include "ptx/Names.h"

#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {

SmallVector<StringRef> namesIn(StringRef Text) {
  SmallVector<StringRef> Names = wordsOf(Text);
  erase_if(Names, [](StringRef Word) {
    return Word.front() == '.' || isDigit(Word.front());
  });
  return Names;
}

bool isDebugInfo(const Statement &Statement) {
  return Statement.Kind == Statement::Directive &&
         (Statement.Name == ".loc" || Statement.Name == ".file" ||
          Statement.Text.starts_with("@@"));
}

bool isCompilerData(const Symbol &Variable) {
  // These are the names that nvcc and Clang give to such data.
  static constexpr StringLiteral Prefixes[] = {
      "$str",   "__cudart_",  "__unnamed_",          "__const_$",
      "_$_str", "__func___$", "__PRETTY_FUNCTION__", "switch_$_table"};
  return any_of(Prefixes, [&](StringRef Prefix) {
    return Variable.Name.starts_with(Prefix);
  });
}

namespace {

/// The declarations that are visible at one point of a function.
class Scopes {
public:
  void open() { Starts.push_back(Order.size()); }
  void close() {
    for (const size_t Start = Starts.pop_back_val(); Order.size() > Start;)
      Counts[Order.pop_back_val()].pop_back();
  }
  /// \p Count is 8 for %r<8>, and zero for a single name.
  void declare(StringRef Name, uint64_t Count = 0) {
    Order.push_back(Name);
    Counts[Name].push_back(Count);
  }
  bool has(StringRef Name) const {
    if (is_contained(countsOf(Name), 0U))
      return true;
    const StringRef Stem = Name.rtrim("0123456789");
    uint64_t Number = 0;
    return to_integer(Name.drop_front(Stem.size()), Number, 10) &&
           any_of(countsOf(Stem),
                  [&](uint64_t Count) { return Number < Count; });
  }

private:
  ArrayRef<uint64_t> countsOf(StringRef Name) const {
    const auto Entry = Counts.find(Name);
    return Entry == Counts.end() ? ArrayRef<uint64_t>() : Entry->second;
  }

  DenseMap<StringRef, SmallVector<uint64_t, 1>> Counts;
  SmallVector<StringRef> Order;
  SmallVector<size_t> Starts;
};

} // namespace

/// Returns the names that \p Statement declares, each with its count.
static SmallVector<std::pair<StringRef, uint64_t>>
declaredBy(const Statement &Statement) {
  SmallVector<std::pair<StringRef, uint64_t>> Result;
  if (Statement.Kind != Statement::Directive)
    return Result;
  const Operation Op = Operation::of(Statement);
  if (!is_contained(
          {"reg", "param", "local", "shared", "const", "global", "extern"},
          Op.Opcode))
    return Result;
  for (const StringRef Item : Op.Operands) {
    uint64_t Count = 0;
    to_integer(Item.split('<').second.trim("> \t"), Count);
    if (const SmallVector<StringRef> Names = namesIn(Item); !Names.empty())
      Result.emplace_back(Names.front(), Count);
  }
  return Result;
}

/// Returns the labels by the brace that opens their scope. Unlike a variable, a
/// label is visible before its definition.
static DenseMap<const Statement *, SmallVector<StringRef>>
labelsByScope(ArrayRef<Statement> Body) {
  DenseMap<const Statement *, SmallVector<StringRef>> Labels;
  SmallVector<const Statement *> Braces;
  for (const Statement &Statement : Body) {
    if (Statement.Kind == Statement::Open)
      Braces.push_back(&Statement);
    else if (Statement.Kind == Statement::Close)
      Braces.pop_back();
    else if (Statement.Kind == Statement::Label)
      Labels[Braces.back()].push_back(Statement.Name);
  }
  return Labels;
}

FunctionNames::FunctionNames(const Symbol &Function) {
  Scopes Visible;
  const auto Declare = [&](StringRef Name, uint64_t Count = 0) {
    Visible.declare(Name, Count);
    if (Count == 0)
      Declared.insert(Name);
  };
  for (const Declaration &Parameter :
       concat<const Declaration>(Function.Results, Function.Parameters))
    Declare(Parameter.Name);
  auto Labels = labelsByScope(Function.Body);
  for (const Statement &Statement :
       make_filter_range(Function.Body, [](const ptx::Statement &S) {
         return !isDebugInfo(S);
       })) {
    if (Statement.Kind == Statement::Open) {
      Visible.open();
      for (const StringRef Label : Labels[&Statement])
        Declare(Label);
    } else if (Statement.Kind == Statement::Close) {
      Visible.close();
    }
    for (const StringRef Name : namesIn(Statement.Operands)) {
      Used.insert(Name);
      if (!Visible.has(Name))
        Outside.insert(Name.begin());
    }
    for (const auto &[Name, Count] : declaredBy(Statement)) {
      Declare(Name, Count);
      Outside.erase(Name.begin());
    }
  }
}

} // namespace warpheat::ptx
