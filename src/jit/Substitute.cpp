#include "jit/Substitute.h"

#include "abi/Manifest.h"
#include "jit/CodeCounter.h"
#include "jit/Origins.h"
#include "ptx/Images.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat::jit {
namespace {

class Substituter {
public:
  Substituter(StringRef Folder, abi::SubstituteRequest Request)
      : Folder(Folder), Request(std::move(Request)) {}

  Expected<abi::Substitute> run();

private:
  Expected<abi::CodeRecord> originOf(StringRef Code) const {
    return jit::originOf(Code, joinPath(Folder, RecordsFolder),
                         Request.Architecture, Request.Process);
  }
  StringRef whyNotLinkedAgain(const abi::CodeRecord &Linked) const;
  Error leaveOutInputs(const abi::CodeRecord &Linked, StringRef Reason) const;
  Expected<abi::Substitute> link(const abi::CodeRecord &Linked);

  const StringRef Folder;
  const abi::SubstituteRequest Request;
  const CodeCounter Counter{Folder, Request};
};

} // namespace

/// The driver's linker takes no LTO-IR, so each such input must have been
/// compiled again. If it cannot be, the PTX of the whole link is used.
StringRef Substituter::whyNotLinkedAgain(const abi::CodeRecord &Linked) const {
  if (hasMarkers(Linked.Ptx))
    return "it is linked into a Python kernel with LTO; give cuda.jit "
           "lto=False";
  const bool HasUnknownIr =
      any_of(Linked.LinkInputs, [&](const std::string &Input) {
        return is_contained({abi::CodeKind::LtoIr, abi::CodeKind::FatBinary},
                            abi::kindOf(Input)) &&
               errorToBool(originOf(Input).takeError());
      });
  return !Linked.Ptx.empty() && HasUnknownIr
             ? "it is linked with LTO-IR that NVRTC did not make in this run; "
               "link it without LTO"
             : "";
}

Error Substituter::leaveOutInputs(const abi::CodeRecord &Linked,
                                  StringRef Reason) const {
  for (const std::string &Input : Linked.LinkInputs) {
    const auto Origin = expectedToOptional(originOf(Input));
    auto Ptx =
        Origin && !Origin->PtxWithLines.empty()
            ? expectedToOptional(ptx::Module::parse(Origin->PtxWithLines))
            : std::nullopt;
    if (!Ptx)
      continue;
    Expected<std::set<std::string>> Sources =
        Counter.findSources(*Origin, *Ptx);
    if (Error Failure =
            Sources ? Counter.leaveOut(*Sources, Reason) : Sources.takeError())
      return Failure;
  }
  return Error::success();
}

/// Returns the inputs of a link, with counters in those that can have them.
Expected<abi::Substitute> Substituter::link(const abi::CodeRecord &Linked) {
  abi::Substitute Parts;
  bool HasCounters = false;
  for (const std::string &Input : Linked.LinkInputs) {
    // The CPU device has its own runtime for launches from device code.
    if (Request.IsForCpu && abi::kindOf(Input) == abi::CodeKind::Archive)
      continue;
    const auto Origin = expectedToOptional(originOf(Input));
    std::string Code;
    if (Origin && Origin->LinkInputs.empty())
      if (Error Failure = Counter.count(*Origin, Linked.LinkInputs.size() > 1)
                              .moveInto(Code))
        return Failure;
    HasCounters |= !Code.empty();
    if (Code.empty())
      Code = Request.IsForCpu && Origin ? Origin->Ptx : Input;
    Parts.push_back(std::move(Code));
  }
  return HasCounters || Request.IsForCpu ? Parts : abi::Substitute();
}

Expected<abi::Substitute> Substituter::run() {
  // A build may have put counters into the module.
  auto HasCounters = [](StringRef Code) {
    return Code.contains(abi::ModuleSymbolPrefix);
  };
  if (HasCounters(Request.Image) ||
      HasCounters(ptx::findCubin(Request.Image, Request.Architecture)))
    return abi::Substitute();
  const std::optional<abi::CodeRecord> Origin =
      expectedToOptional(originOf(Request.Image));
  if (!Origin || Request.Architecture == 0) {
    if (Error Failure = Counter.noteUnknown(
            "", Request.Architecture == 0
                    ? "it is loaded for GPUs of several kinds; choose one kind "
                      "with CUDA_VISIBLE_DEVICES"
                    : "it has no PTX; have --run or --build compile it, and "
                      "empty any cache in which the program keeps it"))
      return Failure;
    return abi::Substitute();
  }
  if (HasCounters(Origin->Ptx))
    return abi::Substitute();
  if (!Origin->LinkInputs.empty()) {
    const StringRef Obstacle = whyNotLinkedAgain(*Origin);
    if (Obstacle.empty())
      return link(*Origin);
    if (Error Failure = leaveOutInputs(*Origin, Obstacle))
      return Failure;
  }
  Expected<std::string> Code = Counter.count(*Origin, /*IsRelocatable=*/false);
  if (!Code)
    return Code.takeError();
  if (Code->empty() && Request.IsForCpu)
    *Code = Origin->Ptx;
  return Code->empty() ? abi::Substitute() : abi::Substitute{*Code};
}

Error writeSubstitute(StringRef RequestPath) {
  Expected<std::string> Bytes = readFile(RequestPath);
  if (!Bytes)
    return Bytes.takeError();
  auto Request = abi::unpack<abi::SubstituteRequest>(*Bytes);
  if (!Request)
    return failure("{0} is damaged", RequestPath);
  Expected<abi::Substitute> Parts =
      Substituter(sys::path::parent_path(RequestPath), std::move(*Request))
          .run();
  return Parts ? writeFile(RequestPath.str() + abi::SubstituteSuffix,
                           abi::pack(*Parts))
               : Parts.takeError();
}

} // namespace warpheat::jit
