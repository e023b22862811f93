// JSON for a structure that lists its members once:
//
//   void members(auto &Map) { Map("min", Min); Map.optional("loose", Loose); }

#ifndef WARPHEAT_PROFILE_JSON_H
#define WARPHEAT_PROFILE_JSON_H

#include "support/Files.h"

#include "llvm/Support/JSON.h"

#include <map>

namespace warpheat {

template <typename T> llvm::json::Value asJson(const T &Member) {
  return Member;
}

template <typename T>
llvm::json::Value asJson(const std::map<std::string, T> &Members) {
  llvm::json::Object Result;
  for (const auto &[Key, Member] : Members)
    Result[Key] = Member;
  return Result;
}

class JsonWriter {
public:
  template <typename T>
  void operator()(llvm::StringLiteral Key, const T &Member) {
    Object[Key] = asJson(Member);
  }
  /// Writes the member unless it is zero or empty.
  template <typename T>
  void optional(llvm::StringLiteral Key, const T &Member) {
    if (asJson(Member) != asJson(T()))
      (*this)(Key, Member);
  }

  llvm::json::Object Object;
};

class JsonReader {
public:
  JsonReader(const llvm::json::Value &Value, llvm::json::Path Path)
      : Fields(Value, Path), Succeeded(Fields) {}

  template <typename T> void operator()(llvm::StringLiteral Key, T &Member) {
    Succeeded = Succeeded && Fields.map(Key, Member);
  }
  template <typename T> void optional(llvm::StringLiteral Key, T &Member) {
    Succeeded = Succeeded && Fields.mapOptional(Key, Member);
  }

  llvm::json::ObjectMapper Fields;
  bool Succeeded;
};

template <typename T>
concept ListsMembers =
    requires(T Record, JsonWriter Map) { Record.members(Map); };

template <ListsMembers T> llvm::json::Value toJSON(T Record) {
  JsonWriter Map;
  Record.members(Map);
  return std::move(Map.Object);
}

/// Reads \p Record from JSON. If the structure has a `fault()` method, and that
/// returns a reason why the values are invalid, the read fails.
template <ListsMembers T>
bool fromJSON(const llvm::json::Value &Value, T &Record,
              llvm::json::Path Path) {
  JsonReader Map(Value, Path);
  Record.members(Map);
  if constexpr (requires { Record.fault(); })
    if (Map.Succeeded && !Record.fault().empty()) {
      Path.report(Record.fault());
      return false;
    }
  return Map.Succeeded;
}

/// Parses JSON. Accepts a byte-order mark, and rejects nesting that would
/// overflow the stack.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text);

template <typename T> llvm::Expected<T> parseJsonAs(llvm::StringRef Text) {
  llvm::Expected<llvm::json::Value> Value = parseJson(Text);
  if (!Value)
    return Value.takeError();
  T Record;
  llvm::json::Path::Root ErrorPath;
  if (!fromJSON(*Value, Record, ErrorPath))
    return ErrorPath.getError();
  return Record;
}

template <typename T> llvm::Expected<T> readJson(llvm::StringRef Path) {
  llvm::Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  return parseJsonAs<T>(*Text);
}

} // namespace warpheat

#endif
