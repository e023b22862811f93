#include "launcher/nvcc/LoadedModules.h"

#include "abi/LoadedModules.h"
#include "launcher/FileNames.h"
#include "profile/Mappings.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

std::string LoadedModule::imagePath() const {
  const NvccDeviceCompile &Device = Unit.Devices.front();
  StringRef Output = Device.ptxPath();
  if (!Device.Assemblers.empty() && !Device.Assemblers.front().output().empty())
    Output = Device.Assemblers.front().output();
  for (const NvccStep &Step : Run.Steps)
    if (Step.Action == NvccStep::Fatbinary &&
        StringRef(Step.Line).contains(Output))
      return absolutePath(Step.joinedValueOf("--create="));
  return absolutePath(Output);
}

static bool hasOptixHeaders(StringRef Option) {
  Option.consume_front("-I");
  return sys::fs::exists(joinPath(Option, "optix_device.h"));
}

std::string LoadedModule::whyNoCounters() const {
  const NvccDeviceCompile &Device = Unit.Devices.front();
  if (!Options.ForCover)
    return "it is compiled without its host code, which only `cover` counts";
  if (Device.Cicc.has("--emit-optix-ir") ||
      any_of(Device.Preprocess.Words, hasOptixHeaders))
    return "it is compiled for OptiX, which allows no counters";
  if (Options.OnCpu && Device.isRelocatable() &&
      imagePath() != absolutePath(Device.ptxPath()))
    return "the CPU device cannot link machine code; compile it with -ptx";
  return "";
}

std::string LoadedModule::symbol() const {
  return abi::LoadedSymbolPrefix + suffixFor(Unit.Source + " " + imagePath());
}

bool LoadedModule::isCubin() const {
  return any_of(Unit.Devices.front().Assemblers, [&](const NvccStep &Ptxas) {
    return absolutePath(Ptxas.output()) == imagePath();
  });
}

Error LoadedModule::finish(StringRef Mappings) const {
  const StringRef Newest = Unit.newestDevice().ptxPath();
  if (Options.OnCpu && !isCubin() && imagePath() != absolutePath(Newest)) {
    // A program that expects a binary image does not add the null byte that PTX
    // needs.
    Expected<std::string> Ptx = readFile(Newest);
    if (Error Failure =
            Ptx ? writeFile(imagePath(), *Ptx + '\0') : Ptx.takeError())
      return Failure;
  }
  const std::string Folder = joinPath(Options.CoverFolder, abi::ModulesFolder);
  if (Error Failure = makeFolder(Folder))
    return Failure;
  const std::string Stem = joinPath(Folder, symbol());
  return joinErrors(
      writeFile(Stem + MappingsSuffix.str(), Mappings),
      writeFile(Stem + abi::ModuleSourceSuffix, normalPath(Unit.Source)));
}

NvccStep withoutCompression(const NvccStep &Fatbinary) {
  NvccStep Uncompressed = Fatbinary;
  for (const StringRef Word : Fatbinary.Words)
    if (Word.ltrim('-').starts_with("compress"))
      Uncompressed = Uncompressed.without(Word);
  return Uncompressed.with({"--compress=false"});
}

} // namespace warpheat
