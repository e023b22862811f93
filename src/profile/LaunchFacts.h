// What training learned of each kernel's launches. Fields go by the names of
// abi::FieldName.

#ifndef WARPHEAT_PROFILE_LAUNCHFACTS_H
#define WARPHEAT_PROFILE_LAUNCHFACTS_H

#include "profile/Json.h"

#include <array>

namespace warpheat {

/// The grid's sizes, and then the block's.
constexpr std::array<const char *, 6> ShapeFields = {
    "grid.x", "grid.y", "grid.z", "block.x", "block.y", "block.z"};

inline bool isBlockField(llvm::StringRef Name) {
  return Name.starts_with("block.");
}
inline bool isShapeField(llvm::StringRef Name) {
  return isBlockField(Name) || Name.starts_with("grid.");
}
/// True for a number that the kernel reads from memory; see MemoryField.
inline bool isMemoryField(llvm::StringRef Name) { return Name.contains('@'); }
inline bool isPointerField(llvm::StringRef Name) {
  return Name.ends_with(":ptr");
}

/// Of a field's bytes, read as a signed integer.
struct Range {
  int64_t Min = INT64_MIN;
  int64_t Max = INT64_MAX;
  /// A power of two, up to 16.
  unsigned Multiple = 1;

  bool isExact() const { return Min == Max; }
  bool operator==(const Range &) const = default;

  llvm::StringLiteral fault() const {
    if (Min > Max)
      return "min is above max";
    if (!llvm::has_single_bit(Multiple) || Multiple > 16)
      return "multiple is not 1, 2, 4, 8 or 16";
    return "";
  }
  void members(auto &Map) {
    Map("min", Min);
    Map("max", Max);
    Map("multiple", Multiple);
  }
};

/// For a pointer, Min and Max are 0 for null and 1 for any other.
struct FieldFacts : Range {
  /// A pointer that was not always the start of an allocation.
  bool Loose = false;
  /// The fields that pointed to the same allocation, and to the one that ends
  /// where this one starts. Sorted.
  std::vector<std::string> Shares;
  std::vector<std::string> Follows;
  /// It decides a branch, bounds a loop, or is a divisor.
  bool Steers = false;

  void members(auto &Map) {
    Range::members(Map);
    Map.optional("loose", Loose);
    Map.optional("shares", Shares);
    Map.optional("follows", Follows);
    Map.optional("steers", Steers);
  }
};

/// Launches that were alike.
struct LaunchClass {
  uint64_t Launches = 0;
  uint64_t Threads = 0;
  /// Zero unless they were timed.
  uint64_t Nanoseconds = 0;
  std::map<std::string, FieldFacts> Fields;

  /// Afterwards, what is said holds for the launches of both.
  void join(const LaunchClass &Other);

  void members(auto &Map) {
    Map("launches", Launches);
    Map("threads", Threads);
    Map.optional("ns", Nanoseconds);
    Map("fields", Fields);
  }
};

/// By kernel.
using LaunchFacts = std::map<std::string, std::vector<LaunchClass>>;

/// True if the fields that \p Counts picks have the same ranges in both.
bool areAlike(const LaunchClass &A, const LaunchClass &B,
              llvm::function_ref<bool(llvm::StringRef)> Counts);

/// Adds to one kernel's classes, which stay few and in a fixed order.
void addClass(std::vector<LaunchClass> &Classes, const LaunchClass &Added);

/// Adds a file that a run wrote. \p Path is only for messages.
llvm::Error addLaunchesFile(LaunchFacts &Facts, llvm::StringRef Path,
                            llvm::StringRef Text);

/// Shares out the time of some launches among the classes that allow their
/// shape; or among all, if that is empty.
void addTime(std::vector<LaunchClass> &Classes, llvm::ArrayRef<int64_t> Shape,
             uint64_t Nanoseconds);

} // namespace warpheat

#endif
