// On an AMD GPU, printf, assert and malloc are library code that is inlined
// into the kernel, and asks the host through a buffer. To cut that code out
// would change the kernel's counters. So it runs, and this is the host's side.
//
// A wave takes a packet from the free stack, fills a slot for each lane, moves
// it to the ready stack, rings, and waits for the packet's ready bit to clear.

#include "cpu/amdgpu/HostCalls.h"

#include "cpu/run/Calls.h"
#include "cpu/run/Stop.h"

#include "llvm/ADT/DenseMap.h"

#include <atomic>
#include <mutex>

using namespace llvm;

namespace warpheat::cpu::amdgpu {
namespace {

using Slot = uint64_t[8];

struct Header {
  uint64_t Next;
  uint64_t Lanes;
  uint32_t Service;
  std::atomic<uint32_t> Ready;
};

struct alignas(64) Doorbell {
  uint64_t Kind;
  uint64_t Value;
  /// A wave interrupts the host only if there is one.
  uint64_t *Mailbox = &Mail;
  uint64_t Event;
  uint64_t Mail;
};

/// More than the waves that run at once.
constexpr uint64_t NumPackets = 1 << 14;

/// A stack holds a packet's index, with a count of its uses above that. Zero is
/// the end.
struct Buffer {
  Header *Headers;
  Slot (*Payloads)[64];
  Doorbell *Bell;
  uint64_t Free;
  std::atomic<uint64_t> Ready;
  uint64_t IndexMask;
};

enum Service : uint8_t { Print = 2, Memory = 3 };

} // namespace

static Buffer &buffer() {
  static Buffer *Made = [] {
    auto *Headers = new Header[NumPackets]();
    for (uint64_t I = 2; I < NumPackets; ++I)
      Headers[I].Next = I - 1;
    // Not zeroed, so that only the packets in use cost memory.
    return new Buffer{Headers,
                      new Slot[NumPackets][64],
                      new Doorbell(),
                      NumPackets - 1,
                      0,
                      NumPackets - 1};
  }();
  return *Made;
}

void *hostCallBuffer() { return &buffer(); }

/// A message comes in pieces of up to seven words, after one that describes it.
static void takePiece(Slot &Piece) {
  enum : uint8_t { Begins = 1, Ends = 2, LengthShift = 5, IdShift = 8 };
  static DenseMap<uint64_t, std::vector<uint64_t>> Messages;
  static uint64_t NumBegun = 0;
  if (Piece[0] & Begins)
    Piece[0] = (++NumBegun << IdShift) | (Piece[0] & 0xff & ~Begins);
  const uint64_t Id = Piece[0] >> IdShift;
  append_range(Messages[Id],
               ArrayRef(Piece + 1, (Piece[0] >> LengthShift) & 7));
  if (Piece[0] & Ends) {
    Piece[0] = calls::printMessage(Messages[Id].data());
    Messages.erase(Id);
  }
}

/// An address to free, or else a size.
static void changeHeap(Slot &Request) {
  constexpr size_t SlabAlignment = 2 << 20;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (auto *Freed = reinterpret_cast<void *>(Request[0]))
    return std::free(Freed);
  Request[0] = reinterpret_cast<uint64_t>(
      std::aligned_alloc(SlabAlignment, alignTo(Request[1], SlabAlignment)));
}

void serveHostCalls() {
  static std::mutex Lock;
  std::unique_lock Held(Lock);
  Buffer &All = buffer();
  for (uint64_t Next = All.Ready.exchange(0); Next != 0;) {
    const uint64_t Index = Next & All.IndexMask;
    Header &Packet = All.Headers[Index];
    Next = Packet.Next;
    if (Packet.Service != Print && Packet.Service != Memory) {
      Held.unlock();
      stop("the CPU device does not support the host's service " +
           Twine(Packet.Service));
    }
    for (uint64_t Rest = Packet.Lanes; Rest != 0; Rest &= Rest - 1)
      (Packet.Service == Print ? takePiece : changeHeap)(
          All.Payloads[Index][countr_zero(Rest)]);
    Packet.Ready = 0;
  }
}

} // namespace warpheat::cpu::amdgpu
