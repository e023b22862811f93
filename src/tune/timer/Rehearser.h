#ifndef WARPHEAT_TUNE_TIMER_REHEARSER_H
#define WARPHEAT_TUNE_TIMER_REHEARSER_H

#include "abi/Rehearsal.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// What a rehearsal needs of a GPU.
class Stage {
public:
  virtual ~Stage() = default;

  /// Calls \p Replays between saving the GPU's memory and dropping the copy;
  /// or does not, if it cannot be saved.
  virtual void whileSaved(const std::function<void()> &Replays) = 0;
  /// Times the kernel that \p Start launches, in nanoseconds, and puts memory
  /// back as it was saved. Zero if any of that fails.
  virtual uint64_t replay(const std::function<bool()> &Start) = 0;
  /// The same, but returns a hash of the memory that the kernel leaves.
  virtual std::optional<uint64_t>
  checksumAfter(const std::function<bool()> &Start) = 0;
  /// Since 1970.
  virtual double seconds() = 0;
};

/// Returns the variants whose guards hold for the launch.
std::vector<const abi::Variant *>
variantsThatTake(const abi::Rehearsal &Launch);

/// Estimates what each candidate would take on all of a run's launches.
class Rehearser {
public:
  Rehearser(Stage &Gpu, double Deadline) : Gpu(Gpu), Deadline(Deadline) {}

  void noteLaunch(const abi::Rehearsal &Launch);
  /// A line for each kind of launch, with zeros if it was never timed:
  /// "launches kernel nanoseconds", and " name nanoseconds" for each variant.
  std::string report() const;

private:
  /// The launches of a kernel that the same variants may take.
  struct Kind {
    uint64_t Launches = 0;
    uint64_t NextSample = 1;
    double SecondsSpent = 0;
    /// The generic kernel's time, and then each variant's.
    std::vector<uint64_t> Latest;
    std::vector<uint64_t> Totals;
  };

  uint64_t fastestReplay(const abi::Rehearsal &Launch,
                         const abi::Variant *Tried);
  void sample(const abi::Rehearsal &Launch,
              const std::vector<const abi::Variant *> &Entrants, Kind &Own);

  Stage &Gpu;
  const double Deadline;
  /// By the kernel's name, and then the variants'.
  std::map<std::vector<std::string>, Kind> Kinds;
};

} // namespace warpheat

#endif
