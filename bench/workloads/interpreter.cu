// A register bytecode interpreter: each thread runs a program on its own input.
// SIZE is the number of inputs.

#include "Workload.h"

#include <numeric>

constexpr int BlockSize = 128;
constexpr int Registers = 8;

enum Opcode : uint8_t {
  Const, // A = Immediate
  Move,  // A = B
  Add,   // A = B + C, and likewise down to ShiftRight
  Subtract,
  Multiply,
  Divide,
  Remainder,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  Jump,       // To Immediate
  JumpIfZero, // To Immediate, if A == 0
  JumpIfLess, // To Immediate, if A < B
  Return,     // A
};

struct Instruction {
  Opcode Op;
  uint8_t A, B, C;
  uint32_t Immediate;
};

/// The result of a program that divides by zero, or does not return in time.
constexpr uint32_t Fault = 0xffffffff;

/// The input arrives in register 0; the other registers start at zero.
__device__ uint32_t execute(const Instruction *Code, uint32_t Input, int Fuel) {
  uint32_t R[Registers] = {Input};
  for (uint32_t Next = 0; Fuel > 0; --Fuel) {
    Instruction I = Code[Next++];
    switch (I.Op) {
    case Const:
      R[I.A] = I.Immediate;
      break;
    case Move:
      R[I.A] = R[I.B];
      break;
    case Add:
      R[I.A] = R[I.B] + R[I.C];
      break;
    case Subtract:
      R[I.A] = R[I.B] - R[I.C];
      break;
    case Multiply:
      R[I.A] = R[I.B] * R[I.C];
      break;
    case Divide:
      if (R[I.C] == 0)
        return Fault;
      R[I.A] = R[I.B] / R[I.C];
      break;
    case Remainder:
      if (R[I.C] == 0)
        return Fault;
      R[I.A] = R[I.B] % R[I.C];
      break;
    case And:
      R[I.A] = R[I.B] & R[I.C];
      break;
    case Or:
      R[I.A] = R[I.B] | R[I.C];
      break;
    case Xor:
      R[I.A] = R[I.B] ^ R[I.C];
      break;
    case ShiftLeft:
      R[I.A] = R[I.B] << (R[I.C] & 31);
      break;
    case ShiftRight:
      R[I.A] = R[I.B] >> (R[I.C] & 31);
      break;
    case Jump:
      Next = I.Immediate;
      break;
    case JumpIfZero:
      if (R[I.A] == 0)
        Next = I.Immediate;
      break;
    case JumpIfLess:
      if (R[I.A] < R[I.B])
        Next = I.Immediate;
      break;
    case Return:
      return R[I.A];
    default:
      return Fault;
    }
  }
  return Fault;
}

__global__ void interpret(const Instruction *Code, const uint32_t *Inputs,
                          int Count, int Fuel, uint32_t *Results) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Results[I] = execute(Code, Inputs[I], Fuel);
}

/// Bytecode, and the C++ function that it must agree with.
struct Program {
  const char *Name;
  std::vector<Instruction> Code;
  uint32_t (*Native)(uint32_t);
};

static Program collatz() {
  std::vector<Instruction> Code = {
      {Const, 1, 0, 0, 1},      {Const, 2, 0, 0, 3},      {Const, 3, 0, 0, 100},
      {And, 5, 0, 1, 0}, // 3: each step.
      {JumpIfZero, 5, 0, 0, 7}, {Multiply, 0, 0, 2, 0},   {Add, 0, 0, 1, 0},
      {ShiftRight, 0, 0, 1, 0}, // 7: even by now.
      {Add, 4, 4, 1, 0},        {JumpIfLess, 4, 3, 0, 3}, {Return, 0, 0, 0, 0},
  };
  return {"collatz", Code, [](uint32_t N) {
            for (int Step = 0; Step < 100; ++Step)
              N = (N % 2 ? 3 * N + 1 : N) / 2;
            return N;
          }};
}

static Program euclid() {
  std::vector<Instruction> Code = {
      {Const, 1, 0, 0, 735134400}, {JumpIfZero, 1, 0, 0, 6}, // 1: each step.
      {Remainder, 2, 0, 1, 0},     {Move, 0, 1, 0, 0},       {Move, 1, 2, 0, 0},
      {Jump, 0, 0, 0, 1},          {Return, 0, 0, 0, 0}, // 6.
  };
  return {"euclid", Code, [](uint32_t N) { return std::gcd(N, 735134400u); }};
}

static Program digitSum() {
  std::vector<Instruction> Code = {
      {Const, 1, 0, 0, 10}, {JumpIfZero, 0, 0, 0, 8}, // 1: each digit.
      {Divide, 3, 0, 1, 0}, {Multiply, 4, 3, 1, 0},   {Subtract, 4, 0, 4, 0},
      {Add, 2, 2, 4, 0},    {Move, 0, 3, 0, 0},       {Jump, 0, 0, 0, 1},
      {Return, 2, 0, 0, 0}, // 8.
  };
  return {"digitSum", Code, [](uint32_t N) {
            uint32_t Sum = 0;
            for (; N; N /= 10)
              Sum += N % 10;
            return Sum;
          }};
}

static Program scramble() {
  std::vector<Instruction> Code = {
      {Const, 1, 0, 0, 1},      {Const, 2, 0, 0, 7}, {Const, 3, 0, 0, 25},
      {ShiftLeft, 5, 0, 2, 0}, // 3: each round.
      {ShiftRight, 6, 0, 3, 0}, {Or, 5, 5, 6, 0},    {Add, 5, 5, 4, 0},
      {Xor, 0, 0, 5, 0},        {Add, 4, 4, 1, 0},   {JumpIfLess, 4, 3, 0, 3},
      {Return, 0, 0, 0, 0},
  };
  return {"scramble", Code, [](uint32_t N) {
            for (uint32_t Round = 0; Round < 25; ++Round)
              N ^= (N << 7 | N >> 25) + Round;
            return N;
          }};
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 20, 1 << 27);
  const int Fuel = 10000;
  Random Rng(6);
  std::vector<uint32_t> Inputs(Count);
  for (uint32_t &Input : Inputs)
    Input = Rng.next();

  DeviceBuffer<uint32_t> DevInputs(Inputs), DevResults(Count);
  std::vector<int> Sample = sampleIndices(Count, 20000);
  Verdict Check;
  for (const Program &P : {collatz(), euclid(), digitSum(), scramble()}) {
    DeviceBuffer<Instruction> Code(P.Code);
    interpret<<<divideUp(Count, BlockSize), BlockSize>>>(
        Code.data(), DevInputs.data(), Count, Fuel, DevResults.data());
    CUDA_CHECK(cudaGetLastError());
    std::vector<uint32_t> Results = DevResults.download();
    for (int I : Sample)
      Check.expectEqual(P.Name, I, Results[I], P.Native(Inputs[I]));
  }
  return Check.finish();
}
