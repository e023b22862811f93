#ifndef WARPHEAT_TUNE_TIMER_SNAPSHOT_H
#define WARPHEAT_TUNE_TIMER_SNAPSHOT_H

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace warpheat {

/// Waits for the current GPU; false if it has failed.
bool waitForGpu();
/// Its number, or -1.
int currentGpu();

/// A copy, on the GPU, of what some allocations hold.
class Snapshot {
public:
  /// Takes out of \p Addresses those that are no longer allocated.
  explicit Snapshot(std::set<uint64_t> &Addresses);
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;
  ~Snapshot();

  /// False if there was no room for it.
  bool isTaken() const { return Copy != 0; }
  bool restore() const { return copy(/*Back=*/true); }
  /// Returns a hash of what the allocations hold now.
  std::optional<uint64_t> checksum() const;

private:
  bool copy(bool Back) const;

  std::map<uint64_t, uint64_t> SizeAt;
  /// The copies, and after them room for a checksum.
  unsigned long long Copy = 0;
};

} // namespace warpheat

#endif
