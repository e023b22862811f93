#include "profile/Json.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

/// LLVM's parser recurses; Warpheat's formats nest about ten deep.
static constexpr int MaxNesting = 256;

/// Parsed JSON needs ten times as much memory as its text.
static constexpr size_t MaxBytes = size_t{512} << 20;

static bool nestsTooDeep(StringRef Text) {
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size() && Depth <= MaxNesting; ++I) {
    if (Text[I] == '"')
      InString = !InString;
    else if (InString)
      I += Text[I] == '\\' ? 1 : 0;
    else if (Text[I] == '[' || Text[I] == '{')
      ++Depth;
    else if (Text[I] == ']' || Text[I] == '}')
      --Depth;
  }
  return Depth > MaxNesting;
}

Expected<json::Value> parseJson(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  if (Text.size() > MaxBytes)
    return failure("it is larger than {0} MiB", MaxBytes >> 20);
  if (nestsTooDeep(Text))
    return failure("it nests more than {0} deep", MaxNesting);
  return json::parse(Text);
}

} // namespace warpheat
