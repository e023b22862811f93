#ifndef WARPHEAT_TUNE_TIMER_REPLAYBACKEND_H
#define WARPHEAT_TUNE_TIMER_REPLAYBACKEND_H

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

/// A digest for each region, or nothing if the regions could not be read.
using Digests = std::optional<std::vector<Digest>>;
using Seconds = std::chrono::duration<double>;

/// What a rehearsal needs of CUDA, HIP or OpenMP.
class ReplayBackend {
public:
  virtual ~ReplayBackend() = default;

  /// Holds back the calls of the program's other threads, and waits for the GPU
  /// to be idle. Returns null on success, or why it failed. In both cases
  /// resume must follow.
  virtual const char *pause(const abi::Rehearsal &Launch, Seconds Limit) = 0;
  virtual void resume() = 0;
  /// Returns true if the caller is the program's only thread.
  virtual bool isOnlyThread();

  /// Returns all known memory that a kernel can write.
  virtual std::vector<Region> memory() = 0;
  /// Returns true if a kernel may be able to write to memory that memory() does
  /// not list.
  virtual bool hasUnlistedMemory() = 0;
  /// Returns true if memory() lists the device variables.
  virtual bool listsVariables() { return false; }
  /// Returns true if a kernel can use this address, which is in no listed
  /// region, and the address is not an alias of one.
  virtual bool isUnlisted(uint64_t /*Address*/) { return true; }

  /// How many bytes can be saved in fast memory, and how many more in slow
  /// memory.
  struct Room {
    uint64_t Quick;
    uint64_t Slow;
  };
  virtual Room room() = 0;
  /// Keeps a copy of \p Regions until resume. Returns false if there is no
  /// room.
  virtual bool save(const std::vector<Region> &Regions) = 0;
  /// Restores the saved region with that index.
  virtual bool restore(size_t Index) = 0;
  virtual bool read(char *To, const Region &From) = 0;
  /// Sets each byte of the region to \p Byte.
  virtual bool fill(const Region &Area, uint8_t Byte) = 0;
  virtual Digests digest(const std::vector<Region> &Regions) = 0;

  /// Waits for the launch. Returns its time in nanoseconds, zero if that is not
  /// known, or nothing if it failed.
  virtual std::optional<uint64_t> finish() = 0;
  /// Returns false if finish never knows the time.
  virtual bool hasClock() { return false; }
  /// Returns the time in seconds since 1970.
  virtual double seconds();
};

/// Returns how many bytes of the host's memory the copies may use, which leaves
/// the program plenty.
uint64_t roomOnHost();
/// Returns the value of a pointer among the launch's arguments.
uint64_t addressIn(const abi::Rehearsal &Launch, abi::Field Pointer);

/// A backend that saves and hashes memory on the host.
class HostCopyBackend : public ReplayBackend {
public:
  Room room() override { return {roomOnHost(), 0}; }
  bool save(const std::vector<Region> &Regions) override;
  bool restore(size_t Index) override;
  bool fill(const Region &Area, uint8_t Byte) override;
  Digests digest(const std::vector<Region> &Regions) override;
  virtual bool write(const Region &To, const char *From) = 0;

protected:
  void dropCopies() { Copies.clear(); }

private:
  std::vector<std::pair<Region, std::vector<char>>> Copies;
};

} // namespace warpheat

#endif
