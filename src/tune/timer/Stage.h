#ifndef WARPHEAT_TUNE_TIMER_STAGE_H
#define WARPHEAT_TUNE_TIMER_STAGE_H

#include "abi/Rehearsal.h"
#include "tune/timer/Digest.h"

#include <chrono>
#include <optional>
#include <vector>

namespace warpheat {

/// An allocation, or a variable.
struct Region {
  /// Who can write to it without a call of the GPU's API.
  enum Writers : uint8_t { OnlyKernels, HostThreads, OtherProcesses };

  uint64_t Start;
  uint64_t Size;
  Writers WrittenBy;

  bool holds(uint64_t Address) const { return Address - Start < Size; }
};

/// One for each region; nothing if they could not be read.
using Digests = std::optional<std::vector<Digest>>;
using Patience = std::chrono::duration<double>;

/// What a rehearsal needs of CUDA, HIP or OpenMP.
class Stage {
public:
  virtual ~Stage() = default;

  /// Holds back the calls of the program's other threads, and waits for the GPU
  /// to be idle. Returns null, or else why it cannot. resume must follow.
  virtual const char *pause(const abi::Rehearsal &Launch, Patience Limit) = 0;
  virtual void resume() = 0;
  /// True unless the program has another thread.
  virtual bool isAlone();

  /// All the memory that a kernel can write, as far as that is known.
  virtual std::vector<Region> memory() = 0;
  /// True if a kernel may be able to write to other memory than that.
  virtual bool hidesMemory() = 0;
  /// True if those regions include the variables of device code.
  virtual bool listsVariables() { return false; }
  /// For a pointer into none of them: true if a kernel can use it, and
  /// it is no other name for one of them.
  virtual bool isUnlisted(uint64_t /*Address*/) { return true; }

  /// How many bytes can be saved: quickly, and if need be besides those.
  struct Room {
    uint64_t Quick;
    uint64_t Slow;
  };
  virtual Room room() = 0;
  /// Keeps a copy of these until resume. False if there is no room.
  virtual bool save(const std::vector<Region> &Regions) = 0;
  /// Puts back the saved region with that index.
  virtual bool restore(size_t Index) = 0;
  virtual bool read(char *To, const Region &From) = 0;
  /// Sets each byte of the region to \p Byte.
  virtual bool fill(const Region &Part, uint8_t Byte) = 0;
  virtual Digests digest(const std::vector<Region> &Regions) = 0;

  /// Waits for the launch. Returns its time in nanoseconds, zero if that is not
  /// known, or nothing if it failed.
  virtual std::optional<uint64_t> finish() = 0;
  /// False if finish never knows the time.
  virtual bool hasClock() { return false; }
  /// Since 1970.
  virtual double seconds();
};

/// Returns how large a copy leaves the host plenty of memory.
uint64_t roomOnHost();
/// Returns the value of a pointer among the launch's arguments.
uint64_t addressIn(const abi::Rehearsal &Launch, abi::Field Pointer);

/// A stage that saves and hashes memory on the host.
class HostCopyStage : public Stage {
public:
  Room room() override { return {roomOnHost(), 0}; }
  bool save(const std::vector<Region> &Regions) override;
  bool restore(size_t Index) override;
  bool fill(const Region &Part, uint8_t Byte) override;
  Digests digest(const std::vector<Region> &Regions) override;
  virtual bool write(const Region &To, const char *From) = 0;

protected:
  void dropCopies() { Copies.clear(); }

private:
  std::vector<std::pair<Region, std::vector<char>>> Copies;
};

} // namespace warpheat

#endif
