#ifndef WARPHEAT_TUNE_TIMER_REHEARSER_H
#define WARPHEAT_TUNE_TIMER_REHEARSER_H

#include "tune/timer/Replays.h"

#include <functional>
#include <mutex>

namespace warpheat {

/// Compares each candidate's results with the generic kernel's on some of a
/// run's launches, and estimates each candidate's time for all launches.
class Rehearser {
public:
  /// Appends a line to the file with the ComparedSuffix.
  using LineWriter = std::function<void(const std::string &)>;

  Rehearser(ReplayBackend &Gpu, Plan RunPlan, LineWriter Write)
      : Gpu(Gpu), RunPlan(std::move(RunPlan)), Write(std::move(Write)) {}
  /// Follows the plan in the folder of times, and writes its lines there.
  explicit Rehearser(ReplayBackend &Gpu);

  /// Counts the launch, and rehearses it if a sample is due. The result is as
  /// for an abi::RehearseFunction.
  bool noteLaunch(const abi::Rehearsal &Launch);
  /// Returns a line for each kind of launch, with zeros if it was never timed:
  /// "launches kernel nanoseconds", and " name nanoseconds" for each variant.
  std::string report();

private:
  /// The launches of a kernel that pass the same guards.
  struct Kind {
    uint64_t Launches = 0;
    uint64_t NextSample = 1;
    double SecondsSpent = 0;
    bool HasSample = false;
    /// The generic kernel's time, and then each variant's.
    std::vector<uint64_t> Latest;
    std::vector<uint64_t> Totals;
  };

  /// The state that all launches of a kernel share.
  struct History {
    uint64_t Launches = 0;
    /// The launch before which its settings are next read; zero for none.
    uint64_t NextReading = 1;
    /// The starts of the pieces of memory that its launches have changed.
    std::set<uint64_t> Written;
  };

  void note(const abi::Rehearsal &Launch, const char *Word,
            const std::string &Rest);
  void noteSettings(const abi::Rehearsal &Launch, const KernelPlan &Kernel);
  void noteCounts(const abi::Rehearsal &Launch, const abi::Variant &Counting,
                  Replays &Replayer);
  void prepare(const abi::Rehearsal &Launch, const abi::Variant &Tried);
  /// Rehearses one launch. The result is as for noteLaunch.
  bool sample(const abi::Rehearsal &Launch, const KernelPlan &Kernel,
              const std::vector<const abi::Variant *> &Admitted,
              Kind &ThisKind);

  std::mutex Lock;
  ReplayBackend &Gpu;
  Plan RunPlan;
  LineWriter Write;
  /// The key is the kernel's name, followed by the names of the variants whose
  /// guards pass.
  std::map<std::vector<std::string>, Kind> Kinds;
  /// The key is the kernel's name.
  std::map<std::string, History> Histories;
  /// The variants whose registers have been reported.
  std::set<const abi::Variant *> Described;
};

} // namespace warpheat

#endif
