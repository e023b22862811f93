#include "profile/BuiltKernels.h"

#include "profile/NvccNames.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "support/RegionName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

namespace warpheat {

std::string MemoryField::source() const {
  return Variable.empty() ? "*" + StringRef(abi::FieldName(Pointer).Text)
                                      .split(':')
                                      .first.str()
                          : stableName(Variable);
}

std::string MemoryField::name() const {
  return formatv("{0}@{1}:i{2}", source(), Offset, 8 * Size);
}

std::string describe(StringRef FieldName, const Range &Values) {
  auto Show = [&](int64_t Bits) -> std::string {
    if (FieldName.ends_with(":f32"))
      return formatv("{0}",
                     format("%g", bit_cast<float>(static_cast<int32_t>(Bits))));
    if (FieldName.ends_with(":f64"))
      return formatv("{0}", format("%g", bit_cast<double>(Bits)));
    return std::to_string(Bits);
  };
  const StringRef Name = FieldName.split(':').first;
  if (Values.isExact())
    return formatv("{0} = {1}", Name, Show(Values.Min));
  if (FieldName.contains(":f"))
    return formatv("{0} varies", Name);
  return formatv("{0} in {1}..{2}{3}", Name, Values.Min, Values.Max,
                 Values.Multiple > 1 ? " by " + std::to_string(Values.Multiple)
                                     : "");
}

std::string describe(const Guard &Assumed) {
  std::vector<std::string> Parts;
  unsigned Aligned = 0;
  for (const Condition &Check : Assumed.Conditions) {
    const abi::FieldName Name(Check.Of);
    if (Check.Of.Kind == abi::FieldKind::Pointer && !Check.isExact())
      ++Aligned;
    else if (!isShapeField(Name.Text) || Check.Max != 1)
      Parts.push_back(describe(Name.Text, Check));
  }
  if (Aligned != 0)
    Parts.push_back(counted(Aligned, "pointer") + " aligned");
  std::set<unsigned> Groups;
  for (const Buffer &Checked : Assumed.Buffers)
    Groups.insert(Checked.Group);
  if (!Assumed.Bounds.empty())
    Parts.push_back(counted(Groups.size(), "range") + " apart");
  else if (!Groups.empty())
    Parts.push_back(Groups.size() == 1
                        ? "1 buffer apart from variables"
                        : std::to_string(Groups.size()) + " buffers apart");
  std::map<StringRef, size_t> BySource;
  for (const StringRef Name : Assumed.OnDevice)
    ++BySource[Name.split('@').first];
  for (const auto &[Source, Count] : BySource)
    Parts.push_back(
        formatv("{0} in {1}", counted(Count, "setting"), readableName(Source)));
  return Parts.empty() ? "one thread" : join(Parts, ", ");
}

std::string variantId(StringRef Kernel, StringRef CandidateName) {
  return utohexstr(xxh3_64bits((Kernel + " " + CandidateName).str()),
                   /*LowerCase=*/true, /*Width=*/16);
}

std::string variantSymbol(StringRef Kernel, StringRef CandidateName,
                          StringRef Suffix) {
  return (Kernel + abi::VariantInfix + variantId(Kernel, CandidateName) + "_" +
          Suffix)
      .str();
}

std::string guardId(const BuiltVariant &Built) {
  return variantId(formatv("{0}", asJson(Built.Assumed)).str(),
                   formatv("{0} {1} {2}", Built.ThreadsPerOldBlock,
                           Built.Threads, Built.Blocks)
                       .str());
}

/// Adds a variant to a kernel's list. All targets of an OpenMP file give a
/// variant the same symbol, so their conditions are merged into one guard.
static void addVariant(std::vector<BuiltVariant> &Variants,
                       const BuiltVariant &Added) {
  const auto Same = find_if(Variants, [&](const BuiltVariant &Other) {
    return !Added.Symbol.empty() && Other.Symbol == Added.Symbol;
  });
  if (Same == Variants.end() || !isRegion(Added.Symbol))
    return Variants.push_back(Added);
  append_range(Same->Assumed.Conditions, Added.Assumed.Conditions);
  Same->Chosen |= Added.Chosen;
}

void addKernels(BuiltKernels &All, const BuiltKernels &More) {
  for (const auto &[Name, Kernel] : More) {
    const auto [Known, IsNew] = All.try_emplace(Name, Kernel);
    if (IsNew)
      continue;
    for (const BuiltVariant &Variant : Kernel.Variants)
      addVariant(Known->second.Variants, Variant);
    Known->second.NamesVariables |= Kernel.NamesVariables;
    Known->second.Grafted |= Kernel.Grafted;
    Known->second.Effects.add(Kernel.Effects);
    for (const std::string &Fingerprint : Kernel.Fingerprints)
      if (!is_contained(Known->second.Fingerprints, Fingerprint))
        Known->second.Fingerprints.push_back(Fingerprint);
  }
}

Expected<BuiltKernels> readBuiltKernels(ArrayRef<std::string> Paths) {
  BuiltKernels All;
  for (const std::string &Path : Paths) {
    Expected<BuiltKernels> Read = readJson<BuiltKernels>(Path);
    if (!Read)
      return Read.takeError();
    addKernels(All, *Read);
  }
  return All;
}

Error writeBuiltKernels(StringRef Path, const BuiltKernels &Kernels) {
  return writeFile(Path, formatv("{0}", asJson(Kernels)).str());
}

Expected<Candidates> readCandidates(StringRef Path) {
  return readJson<Candidates>(Path);
}

Error writeCandidates(StringRef Path, const Candidates &ByKernel) {
  return writeFile(Path, formatv("{0}", asJson(ByKernel)).str());
}

} // namespace warpheat
