// What training recorded about each kernel's launches. Fields are named as by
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
/// Returns true if the kernel reads the field from memory; see MemoryField.
inline bool isMemoryField(llvm::StringRef Name) { return Name.contains('@'); }
inline bool isPointerField(llvm::StringRef Name) {
  return Name.ends_with(":ptr");
}

/// The range of a field's values, with its bytes read as a signed integer.
struct Range {
  int64_t Min = INT64_MIN;
  int64_t Max = INT64_MAX;
  /// A power of two, up to 16, that divides every value.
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

/// What training saw of one field. In Min and Max, a pointer is 0 if it was
/// null and 1 otherwise.
struct FieldFacts : Range {
  /// Whether the field is a pointer that was not always the start of an
  /// allocation.
  bool Loose = false;
  /// Shares lists the fields that pointed to the same allocation as this one.
  /// Follows lists those whose allocation ended where this one starts. Both are
  /// sorted.
  std::vector<std::string> Shares;
  std::vector<std::string> Follows;
  /// Whether the field decides a branch, bounds a loop, or is a divisor.
  bool Steers = false;

  void members(auto &Map) {
    Range::members(Map);
    Map.optional("loose", Loose);
    Map.optional("shares", Shares);
    Map.optional("follows", Follows);
    Map.optional("steers", Steers);
  }
};

/// A group of similar launches of one kernel.
struct LaunchClass {
  uint64_t Launches = 0;
  uint64_t Threads = 0;
  /// The total time of the launches, or zero if they were not timed.
  uint64_t Nanoseconds = 0;
  std::map<std::string, FieldFacts> Fields;

  /// Widens the facts so that they also hold for the launches of \p Other.
  void join(const LaunchClass &Other);

  void members(auto &Map) {
    Map("launches", Launches);
    Map("threads", Threads);
    Map.optional("ns", Nanoseconds);
    Map("fields", Fields);
  }
};

/// Maps each kernel's name to its launch classes.
using LaunchFacts = std::map<std::string, std::vector<LaunchClass>>;

/// Returns true if the fields that \p IsCompared selects have the same ranges
/// in both classes.
bool areAlike(const LaunchClass &A, const LaunchClass &B,
              llvm::function_ref<bool(llvm::StringRef)> IsCompared);

/// Adds a class to one kernel's classes. Joins classes to keep them few, and
/// sorts them by thread count.
void addClass(std::vector<LaunchClass> &Classes, const LaunchClass &Added);

/// Adds the facts in a launches file that a run wrote. \p Path is only for
/// messages.
llvm::Error addLaunchesFile(LaunchFacts &Facts, llvm::StringRef Path,
                            llvm::StringRef Text);

/// Distributes the time of some launches among the classes whose ranges contain
/// \p Shape, or among all classes if \p Shape is empty.
void addTime(std::vector<LaunchClass> &Classes, llvm::ArrayRef<int64_t> Shape,
             uint64_t Nanoseconds);

} // namespace warpheat

#endif
