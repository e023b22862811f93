#include "tune/timer/Stage.h"

#include "tune/timer/Gate.h"

#include <algorithm>
#include <unistd.h>

namespace warpheat {

bool Stage::isAlone() { return !hasOtherThreads(); }

double Stage::seconds() {
  return Patience(std::chrono::system_clock::now().time_since_epoch()).count();
}

bool fitsOnHost(uint64_t Bytes) {
  return Bytes / sysconf(_SC_PAGESIZE) <
         static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) / 4);
}

bool HostCopyStage::save(const std::vector<Region> &Regions) {
  uint64_t Total = 0;
  for (const Region &Each : Regions)
    Total += Each.Size;
  return fitsOnHost(Total) &&
         std::ranges::all_of(Regions, [&](const Region &Each) {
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
