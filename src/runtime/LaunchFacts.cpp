// A kernel's launches are sorted into a few classes, by the values of its
// fields. When there would be too many, the field that splits them most, such
// as a time step, is marked as varying, and classes that now agree are joined.
// So memory is bounded, and a kernel that runs at three sizes for a million
// steps ends with three classes.

#include "runtime/LaunchFacts.h"

#include "runtime/Backend.h"

namespace warpheat::runtime {

static os::Mutex Lock;

static uint64_t bit(unsigned Field) { return uint64_t{1} << Field; }

static void describe(const abi::Kernel &Launched, const Launch &Request,
                     FieldFacts *Fields) {
  uint64_t Starts[abi::MaxFields];
  uint64_t Ends[abi::MaxFields];
  uint64_t Pointers = 0;
  for (unsigned I = 0; I < Launched.NumFields; ++I) {
    const int64_t Value = Request.valueOf(Launched.Fields[I]);
    FieldFacts &Facts = Fields[I];
    Facts = {.Min = Value,
             .Max = Value,
             .LowBits = static_cast<uint8_t>(Value & 15)};
    if (Launched.Fields[I].Kind != abi::FieldKind::Pointer || Value == 0)
      continue;
    Facts.Min = Facts.Max = 1;
    Starts[I] = Value;
    Ends[I] = Starts[I] + backend::allocationAt(Starts[I]);
    Facts.Loose = Ends[I] == Starts[I];
    for (uint64_t Left = Pointers; Left != 0; Left &= Left - 1) {
      const unsigned J = __builtin_ctzll(Left);
      Facts.Shares |= Starts[I] == Starts[J] ? bit(J) : 0;
      if (Facts.Loose || Fields[J].Loose)
        continue;
      Facts.Follows |= Starts[I] == Ends[J] ? bit(J) : 0;
      Fields[J].Follows |= Starts[J] == Ends[I] ? bit(I) : 0;
    }
    Pointers |= bit(I);
  }
}

static bool agree(const LaunchClass &A, const LaunchClass &B,
                  unsigned NumFields, uint64_t Varying) {
  for (unsigned I = 0; I < NumFields; ++I)
    if (A.Fields[I].Min != B.Fields[I].Min && !(Varying & bit(I)))
      return false;
  return true;
}

static void join(LaunchClass &Into, const LaunchClass &From,
                 unsigned NumFields) {
  Into.Launches += From.Launches;
  Into.Threads += From.Threads;
  for (unsigned I = 0; I < NumFields; ++I) {
    FieldFacts &Sum = Into.Fields[I];
    const FieldFacts &Added = From.Fields[I];
    Sum.Min = Added.Min < Sum.Min ? Added.Min : Sum.Min;
    Sum.Max = Added.Max > Sum.Max ? Added.Max : Sum.Max;
    Sum.Shares |= Added.Shares;
    Sum.Follows |= Added.Follows;
    Sum.LowBits |= Added.LowBits;
    Sum.Loose |= Added.Loose;
  }
}

/// Merges a class into an earlier one that agrees with it, if there is one.
static void mergeIntoEarlier(KernelFacts &Facts, unsigned Index,
                             unsigned NumFields) {
  LaunchClass &Class = Facts.Classes[Index];
  for (unsigned I = 0; I < Index; ++I) {
    if (!agree(Facts.Classes[I], Class, NumFields, Facts.Varying))
      continue;
    join(Facts.Classes[I], Class, NumFields);
    const LaunchClass Spare = Class;
    Class = Facts.Classes[--Facts.NumClasses];
    Facts.Classes[Facts.NumClasses] = Spare;
    return;
  }
}

/// Returns the field with the most distinct values. A tie goes to the later
/// field, since the shape's fields come first and are the most useful.
static unsigned mostDistinctField(const KernelFacts &Facts,
                                  unsigned NumFields) {
  unsigned Best = 0;
  unsigned MostValues = 0;
  for (unsigned Field = 0; Field < NumFields; ++Field) {
    unsigned Values = 0;
    for (unsigned I = 0; I < Facts.NumClasses; ++I) {
      unsigned First = 0;
      while (Facts.Classes[First].Fields[Field].Min !=
             Facts.Classes[I].Fields[Field].Min)
        ++First;
      Values += First == I ? 1 : 0;
    }
    if (Values >= MostValues && !(Facts.Varying & bit(Field))) {
      Best = Field;
      MostValues = Values;
    }
  }
  return Best;
}

static KernelFacts *allocateFacts(unsigned NumFields) {
  auto *Facts = static_cast<KernelFacts *>(
      calloc(1, sizeof(KernelFacts) +
                    (sizeof(FieldFacts) * NumFields * (MaxClasses + 1))));
  if (!Facts)
    return nullptr;
  auto *Next = reinterpret_cast<FieldFacts *>(Facts + 1);
  for (LaunchClass &Class : Facts->Classes) {
    Class.Fields = Next;
    Next += NumFields;
  }
  return Facts;
}

void recordLaunch(abi::Kernel &Launched, const Launch &Request) {
  const unsigned NumFields = Launched.NumFields;
  const uint32_t *Grid = Request.Shape.Grid;
  Lock.lock();
  if (!Launched.Facts)
    Launched.Facts = allocateFacts(NumFields);
  if (auto *Facts = static_cast<KernelFacts *>(Launched.Facts)) {
    LaunchClass &Added = Facts->Classes[Facts->NumClasses++];
    Added.Launches = 1;
    Added.Threads = Request.threadsPerBlock() * Grid[0] * Grid[1] * Grid[2];
    describe(Launched, Request, Added.Fields);
    mergeIntoEarlier(*Facts, Facts->NumClasses - 1, NumFields);
    while (Facts->NumClasses > MaxClasses) {
      Facts->Varying |= bit(mostDistinctField(*Facts, NumFields));
      for (unsigned I = Facts->NumClasses - 1; I > 0; --I)
        mergeIntoEarlier(*Facts, I, NumFields);
    }
  }
  Lock.unlock();
}

KernelFacts *takeFacts(abi::Kernel &Launched) {
  Lock.lock();
  auto *Facts = static_cast<KernelFacts *>(Launched.Facts);
  Launched.Facts = nullptr;
  Lock.unlock();
  return Facts;
}

} // namespace warpheat::runtime
