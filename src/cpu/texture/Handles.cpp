#include "cpu/texture/Handles.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <map>

namespace warpheat::cpu::texture {

/// The table that kernels read, by handle. It never moves, since one host
/// thread may create an object while another thread's kernel runs.
static std::array<std::atomic<const Texture *>, 1 << 20> Published;
/// Each object with the number of its device.
static std::map<uint64_t, std::pair<Texture, int>> Objects;
static std::vector<uint64_t> FreedHandles;

const Texture *findObject(uint64_t Handle, bool IsSurface) {
  const Texture *Object =
      Handle < Published.size() ? Published[Handle].load() : nullptr;
  return Object && Object->IsSurface == IsSurface ? Object : nullptr;
}

uint64_t addObject(Texture Object, int Device) {
  uint64_t Handle = Objects.size() + 1;
  if (Handle == Published.size())
    return 0;
  if (!FreedHandles.empty()) {
    Handle = FreedHandles.back();
    FreedHandles.pop_back();
  }
  Published[Handle] = &(Objects[Handle] = {std::move(Object), Device}).first;
  return Handle;
}

void removeObject(uint64_t Handle) {
  Published[Handle] = nullptr;
  FreedHandles.push_back(Handle);
  Objects.erase(Handle);
}

void removeObjectsOf(int Device) {
  for (const auto &[Handle, Object] : llvm::make_early_inc_range(Objects))
    if (Object.second == Device)
      removeObject(Handle);
}

} // namespace warpheat::cpu::texture
