// A matrix instruction belongs to a whole warp. Each lane puts its registers in
// memory and waits, and one of them then does the work of all.

#ifndef WARPHEAT_CPU_MATRIX_INSTRUCTION_H
#define WARPHEAT_CPU_MATRIX_INSTRUCTION_H

#include "cpu/matrix/Fragments.h"
#include "cpu/run/Thread.h"

#include <array>

namespace warpheat::cpu::matrix {

class Instruction;

/// What one lane brings to an instruction.
struct Lane {
  Thread &Self;
  /// Null once the instruction is done.
  const Instruction *Awaited;
  /// Holds the source registers in order, and afterwards the results.
  uint32_t *Words;
  char *Address;
  /// In elements.
  uint32_t Stride;
  /// What to say of an access outside a shared variable.
  const char *OutOfRange;

  /// Stops the program if so many bytes at the address overrun shared memory.
  void checkAccess(uint64_t Bytes) const;
};

using Lanes = std::array<Lane *, NumLanes>;

class Instruction {
public:
  virtual ~Instruction() = default;
  virtual void run(const Lanes &Warp) const = 0;

  /// How many words each lane gives, and gets.
  unsigned NumSources = 0, NumResults = 0;
};

/// Generated code calls this in each lane.
void execute(Thread &Self, const char *Where, const Instruction &What,
             uint32_t *Words, char *Address, uint32_t Stride,
             const char *OutOfRange);

} // namespace warpheat::cpu::matrix

#endif
