// The files of ModuleTable.h are read inside the user's program, which must not
// load LLVM for its JSON. So a record is its members' bytes in order, each list
// follows its length, and a hash of it all comes last. Only the build of
// Warpheat that wrote a file reads it.

#ifndef WARPHEAT_ABI_PACKED_H
#define WARPHEAT_ABI_PACKED_H

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace warpheat::abi {

class Packer {
public:
  void operator()(auto &...Members) { (put(Members), ...); }

  std::string Bytes;

private:
  template <typename T> void put(T &Value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      Bytes.append(reinterpret_cast<const char *>(&Value), sizeof(T));
    } else if constexpr (requires { Value.size(); }) {
      size_t Count = Value.size();
      put(Count);
      for (auto &Item : Value)
        put(Item);
    } else {
      Value.members(*this);
    }
  }
};

class Unpacker {
public:
  explicit Unpacker(std::string_view Bytes) : Rest(Bytes) {}

  void operator()(auto &...Members) { (read(Members), ...); }
  bool readAll() const { return !IsTruncated && Rest.empty(); }

private:
  void readBytes(void *To, size_t Count) {
    IsTruncated |= Count > Rest.size();
    if (IsTruncated)
      return;
    std::memcpy(To, Rest.data(), Count);
    Rest.remove_prefix(Count);
  }

  template <typename T> void read(T &Value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      readBytes(&Value, sizeof(T));
    } else if constexpr (requires { Value.size(); }) {
      size_t Count = 0;
      read(Count);
      IsTruncated |= Count > Rest.size();
      Value.resize(IsTruncated ? 0 : Count);
      if constexpr (std::is_same_v<T, std::string>)
        readBytes(Value.data(), Value.size());
      else
        for (auto &Item : Value)
          read(Item);
    } else {
      Value.members(*this);
    }
  }

  std::string_view Rest;
  bool IsTruncated = false;
};

inline size_t hashOf(std::string_view Bytes) {
  return std::hash<std::string_view>()(Bytes);
}

template <typename Record> std::string pack(Record Value) {
  Packer Out;
  Out(Value);
  size_t Hash = hashOf(Out.Bytes);
  Out(Hash);
  return std::move(Out.Bytes);
}

/// Returns nothing if the bytes were cut short or changed.
template <typename Record>
std::optional<Record> unpack(std::string_view Bytes) {
  size_t Hash = 0;
  if (Bytes.size() < sizeof(Hash))
    return std::nullopt;
  Unpacker(Bytes.substr(Bytes.size() - sizeof(Hash)))(Hash);
  Bytes.remove_suffix(sizeof(Hash));
  if (Hash != hashOf(Bytes))
    return std::nullopt;
  Record Value;
  Unpacker In(Bytes);
  In(Value);
  return In.readAll() ? std::optional(std::move(Value)) : std::nullopt;
}

} // namespace warpheat::abi

#endif
