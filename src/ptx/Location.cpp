#include "ptx/Location.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {

static Position positionIn(StringRef Text) {
  Position Result;
  for (unsigned *Part : {&Result.File, &Result.Line, &Result.Column}) {
    Text = Text.ltrim();
    Text.consumeInteger(10, *Part);
  }
  return Result;
}

/// The directive's full form is:
///   .loc FILE LINE COLUMN, function_name LABEL+OFFSET,
///        inlined_at FILE LINE COLUMN
Location Location::parse(const Statement &Loc, const Module &M) {
  Location Result = {.At = positionIn(Loc.Operands)};
  StringRef Caller = Loc.operand(2);
  if (!Caller.consume_front("inlined_at"))
    return Result;
  Result.InlinedAt = positionIn(Caller);
  const auto [Label, Offset] =
      Loc.operand(1).split("function_name").second.split('+');
  size_t Skipped = 0;
  to_integer(Offset.trim(), Skipped);
  const auto Text = M.Strings.find(Label.trim());
  Result.Inlined =
      Text == M.Strings.end()
          ? Label.trim()
          : StringRef(Text->second).substr(Skipped).split('\0').first;
  return Result;
}

} // namespace warpheat::ptx
