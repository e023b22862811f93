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
  llvm::json::Object Written;
  for (const auto &[Key, Member] : Members)
    Written[Key] = Member;
  return Written;
}

class JsonWriter {
public:
  template <typename T>
  void operator()(llvm::StringLiteral Key, const T &Member) {
    Written[Key] = asJson(Member);
  }
  /// Left out if zero or empty.
  template <typename T>
  void optional(llvm::StringLiteral Key, const T &Member) {
    if (asJson(Member) != asJson(T()))
      (*this)(Key, Member);
  }

  llvm::json::Object Written;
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
  return std::move(Map.Written);
}

/// A structure may also have `fault()`, which says what is wrong with it.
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

/// Takes a byte-order mark, and refuses nesting that would overflow the stack.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text);

template <typename T> llvm::Expected<T> parseJsonAs(llvm::StringRef Text) {
  llvm::Expected<llvm::json::Value> Value = parseJson(Text);
  if (!Value)
    return Value.takeError();
  T Record;
  llvm::json::Path::Root Where;
  if (!fromJSON(*Value, Record, Where))
    return Where.getError();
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
