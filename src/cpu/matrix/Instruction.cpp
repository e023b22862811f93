#include "cpu/matrix/Instruction.h"

#include "cpu/run/Calls.h"

#include <string>
#include <utility>

namespace warpheat::cpu::matrix {

void Lane::checkAccess(uint64_t Bytes) const {
  const uint64_t Offset = reinterpret_cast<uintptr_t>(Address) -
                          reinterpret_cast<uintptr_t>(Self.Facts->SharedWindow);
  if (Offset < SharedWindowBytes)
    calls::checkShared(Self, OutOfRange, Offset, Bytes);
}

/// Stops the program when only part of a warp runs a matrix instruction. On a
/// GPU the result would be undefined.
static void stopForMissingLanes(Thread &Self, const char *Where) {
  const std::string Message =
      std::string(Where) + " must be run by all 32 lanes of a warp together";
  calls::stopAt(Self, Message.c_str());
}

void execute(Thread &Self, const char *Where, const Instruction &Inst,
             uint32_t *Words, char *Address, uint32_t Stride,
             const char *OutOfRange) {
  constexpr LaneMask FullWarp = UINT32_MAX;
  Lane ThisLane = {Self, &Inst, Words, Address, Stride, OutOfRange};
  calls::collective(Self, Where, WarpOp::Matrix, FullWarp,
                    std::bit_cast<int64_t>(&ThisLane), 0);
  if (!ThisLane.Awaited)
    return;

  // This lane is the first to resume, so every thread's Value still points to
  // its Lane.
  if (Self.Participants != FullWarp)
    return stopForMissingLanes(Self, Where);
  const Thread *Threads = &Self - Self.Lane;
  Lanes Warp;
  for (unsigned I = 0; I < NumLanes; ++I) {
    Warp[I] = std::bit_cast<Lane *>(Threads[I].Value);
    if (std::exchange(Warp[I]->Awaited, nullptr) != &Inst)
      return stopForMissingLanes(Self, Where);
  }
  Inst.run(Warp);
}

} // namespace warpheat::cpu::matrix
