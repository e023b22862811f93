#include "tune/timer/ReplayBackend.h"

#include "tune/timer/Gate.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>

namespace warpheat {

bool ReplayBackend::isOnlyThread() { return !hasOtherThreads(); }

double ReplayBackend::seconds() {
  return Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

uint64_t roomOnHost() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) / 4) *
         sysconf(_SC_PAGESIZE);
}

uint64_t addressIn(const abi::Rehearsal &Launch, abi::Field Pointer) {
  uint64_t Address = 0;
  std::memcpy(&Address,
              static_cast<char *>(Launch.Arguments[Pointer.Argument]) +
                  Pointer.Offset,
              sizeof(Address));
  return Address;
}

bool HostCopyBackend::save(const std::vector<Region> &Regions) {
  return std::ranges::all_of(Regions, [&](const Region &Area) {
    Copies.emplace_back(Area, std::vector<char>(Area.Size));
    return read(Copies.back().second.data(), Area);
  });
}

bool HostCopyBackend::restore(size_t Index) {
  return write(Copies[Index].first, Copies[Index].second.data());
}

bool HostCopyBackend::fill(const Region &Area, uint8_t Byte) {
  return write(Area, std::vector(Area.Size, static_cast<char>(Byte)).data());
}

Digests HostCopyBackend::digest(const std::vector<Region> &Regions) {
  std::vector<Digest> Hashes;
  std::vector<uint32_t> Words;
  for (const Region &Area : Regions) {
    Words.assign((Area.Size + sizeof(uint32_t) - 1) / sizeof(uint32_t), 0);
    if (!read(reinterpret_cast<char *>(Words.data()), Area))
      return std::nullopt;
    Digest &Sum = Hashes.emplace_back();
    for (size_t I = 0; I < Words.size(); ++I)
      Sum.add(Words[I], I);
  }
  return Hashes;
}

} // namespace warpheat
