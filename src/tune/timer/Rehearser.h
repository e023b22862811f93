#ifndef WARPHEAT_TUNE_TIMER_REHEARSER_H
#define WARPHEAT_TUNE_TIMER_REHEARSER_H

#include "tune/timer/Replays.h"

#include <functional>
#include <mutex>

namespace warpheat {

/// Compares each candidate's results with the generic kernel's on some of a
/// run's launches, and estimates what each would take on all of them.
class Rehearser {
public:
  /// Takes a line for the file with the ComparedSuffix.
  using Journal = std::function<void(const std::string &)>;

  Rehearser(Stage &Gpu, Plan Asked, Journal Write)
      : Gpu(Gpu), Asked(std::move(Asked)), Write(std::move(Write)) {}
  /// Follows the plan in the folder of times, and writes its lines there.
  explicit Rehearser(Stage &Gpu);

  /// As an abi::RehearseFunction.
  bool noteLaunch(const abi::Rehearsal &Launch);
  /// A line for each kind of launch, with zeros if it was never timed:
  /// "launches kernel nanoseconds", and " name nanoseconds" for each variant.
  std::string report();

private:
  /// The launches of a kernel that the same variants may take.
  struct Kind {
    uint64_t Launches = 0;
    uint64_t NextSample = 1;
    double SecondsSpent = 0;
    bool HasSample = false;
    /// The generic kernel's time, and then each variant's.
    std::vector<uint64_t> Latest;
    std::vector<uint64_t> Totals;
  };

  /// What holds for all launches of a kernel.
  struct History {
    uint64_t Launches = 0;
    /// The launch before which its settings are next read; zero for none.
    uint64_t NextReading = 1;
    /// As for Replays.
    std::set<uint64_t> Written;
  };

  void note(const abi::Rehearsal &Launch, const char *Word,
            const std::string &Rest);
  void noteSettings(const abi::Rehearsal &Launch, const KernelPlan &Kernel);
  void noteCounts(const abi::Rehearsal &Launch, const abi::Variant &Counting,
                  Replays &Repeated);
  void prepare(const abi::Rehearsal &Launch, const abi::Variant &Tried);
  /// Returns what noteLaunch does.
  bool sample(const abi::Rehearsal &Launch, const KernelPlan &Kernel,
              const std::vector<const abi::Variant *> &Entrants, Kind &Own);

  std::mutex Lock;
  Stage &Gpu;
  Plan Asked;
  Journal Write;
  /// By the kernel's name, and then the variants'.
  std::map<std::vector<std::string>, Kind> Kinds;
  /// By kernel.
  std::map<std::string, History> Histories;
  /// The variants whose registers have been noted.
  std::set<const abi::Variant *> Described;
};

} // namespace warpheat

#endif
