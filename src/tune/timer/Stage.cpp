#include "tune/timer/Stage.h"

#include "tune/timer/Gate.h"

#include <algorithm>
#include <cstring>
#include <unistd.h>

namespace warpheat {

bool Stage::isAlone() { return !hasOtherThreads(); }

double Stage::seconds() {
  return Patience(std::chrono::system_clock::now().time_since_epoch()).count();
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

bool HostCopyStage::save(const std::vector<Region> &Regions) {
  return std::ranges::all_of(Regions, [&](const Region &Each) {
    Copies.emplace_back(Each, std::vector<char>(Each.Size));
    return read(Copies.back().second.data(), Each);
  });
}

bool HostCopyStage::restore(size_t Index) {
  return write(Copies[Index].first, Copies[Index].second.data());
}

bool HostCopyStage::fill(const Region &Part, uint8_t Byte) {
  return write(Part, std::vector(Part.Size, static_cast<char>(Byte)).data());
}

Digests HostCopyStage::digest(const std::vector<Region> &Regions) {
  std::vector<Digest> All;
  std::vector<uint32_t> Words;
  for (const Region &Each : Regions) {
    Words.assign((Each.Size + sizeof(uint32_t) - 1) / sizeof(uint32_t), 0);
    if (!read(reinterpret_cast<char *>(Words.data()), Each))
      return std::nullopt;
    Digest &Sum = All.emplace_back();
    for (size_t I = 0; I < Words.size(); ++I)
      Sum.add(Words[I], I);
  }
  return All;
}

} // namespace warpheat
