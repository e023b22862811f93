// On an AMD GPU, printf, assert and malloc are library code that is inlined
// into the kernel, and asks the host through a buffer. To cut that code out
// would change the kernel's counters. So it runs, and this is the host's side.
//
// A wave pops a packet from the free stack, fills a slot for each lane, pushes
// the packet on the ready stack, rings the doorbell, and waits for the packet's
// ready bit to clear.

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
  /// A wave interrupts the host only if this pointer is not null.
  uint64_t *Mailbox = &Mail;
  uint64_t Event;
  uint64_t Mail;
};

/// There are more packets than waves that run at once.
constexpr uint64_t NumPackets = 1 << 14;

/// Free and Ready are stacks. Each link has a packet's index in its low bits,
/// and a count of the packet's uses above them. Zero ends a stack.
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
  static Buffer *Instance = [] {
    auto *Headers = new Header[NumPackets]();
    for (uint64_t I = 2; I < NumPackets; ++I)
      Headers[I].Next = I - 1;
    // The payloads are not zeroed, so that only packets in use cost memory.
    return new Buffer{Headers,
                      new Slot[NumPackets][64],
                      new Doorbell(),
                      NumPackets - 1,
                      0,
                      NumPackets - 1};
  }();
  return *Instance;
}

void *hostCallBuffer() { return &buffer(); }

/// Appends a chunk to its printf message, and prints the message at its end. A
/// chunk is a descriptor word followed by up to seven words of data.
static void appendChunk(Slot &Chunk) {
  enum : uint8_t { Begins = 1, Ends = 2, LengthShift = 5, IdShift = 8 };
  static DenseMap<uint64_t, std::vector<uint64_t>> Messages;
  static uint64_t NumBegun = 0;
  if (Chunk[0] & Begins)
    Chunk[0] = (++NumBegun << IdShift) | (Chunk[0] & 0xff & ~Begins);
  const uint64_t Id = Chunk[0] >> IdShift;
  append_range(Messages[Id],
               ArrayRef(Chunk + 1, (Chunk[0] >> LengthShift) & 7));
  if (Chunk[0] & Ends) {
    Chunk[0] = calls::printMessage(Messages[Id].data());
    Messages.erase(Id);
  }
}

/// Frees the address in the first word. If that is null, allocates as many
/// bytes as the second word gives.
static void allocateOrFree(Slot &Request) {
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
  Buffer &Queue = buffer();
  for (uint64_t Next = Queue.Ready.exchange(0); Next != 0;) {
    const uint64_t Index = Next & Queue.IndexMask;
    Header &Packet = Queue.Headers[Index];
    Next = Packet.Next;
    if (Packet.Service != Print && Packet.Service != Memory) {
      Held.unlock();
      stop("the CPU device does not support AMD's hostcall service " +
           Twine(Packet.Service));
    }
    for (uint64_t Rest = Packet.Lanes; Rest != 0; Rest &= Rest - 1)
      (Packet.Service == Print ? appendChunk : allocateOrFree)(
          Queue.Payloads[Index][countr_zero(Rest)]);
    Packet.Ready = 0;
  }
}

} // namespace warpheat::cpu::amdgpu
