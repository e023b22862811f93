// The driver's linker. The "cubin" that it returns is the concatenated PTX of
// its inputs, which is linked when it is loaded.

#include "cpu/driver/Images.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace warpheat::cpu;

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's handle points to it.
struct CUlinkState_st {
  std::vector<std::string> Inputs;
  std::string Output;
};

static DenseMap<CUlinkState, std::unique_ptr<CUlinkState_st>> Links;

static CUresult withLink(CUlinkState Link, function_ref<cudaError_t()> Use) {
  return inContext([&] {
    const auto Lock = lockRuntime();
    return Links.contains(Link) ? Use() : cudaErrorInvalidResourceHandle;
  });
}

static cudaError_t addInput(CUlinkState Link, CUjitInputType Type,
                            StringRef Image) {
  if (!is_contained(
          {CU_JIT_INPUT_PTX, CU_JIT_INPUT_CUBIN, CU_JIT_INPUT_FATBINARY}, Type))
    return refuseImage(
        warpheat::failure(
            "cuLinkAddData and cuLinkAddFile support only PTX, cubins and fat "
            "binaries here, not objects or libraries"),
        cudaErrorNotSupported);
  std::string Text;
  const cudaError_t Failure = findRunnablePtx(Image, Text);
  if (!Failure)
    Link->Inputs.push_back(std::move(Text));
  return Failure;
}

CUresult cuLinkCreate(unsigned NumOptions, CUjit_option *Options, void **Values,
                      CUlinkState *NewLink) {
  return inContext([&] {
    if (!NewLink || (NumOptions != 0 && (!Options || !Values)))
      return cudaErrorInvalidValue;
    clearLogs({Options, NumOptions}, Values);
    const auto Lock = lockRuntime();
    auto Link = std::make_unique<CUlinkState_st>();
    *NewLink = Link.get();
    Links[*NewLink] = std::move(Link);
    return cudaSuccess;
  });
}

CUresult cuLinkAddData(CUlinkState Link, CUjitInputType Type, void *Bytes,
                       size_t Size, const char * /*Name*/,
                       unsigned /*NumOptions*/, CUjit_option * /*Options*/,
                       void ** /*Values*/) {
  return withLink(Link, [&] {
    return Bytes ? addInput(Link, Type, {static_cast<char *>(Bytes), Size})
                 : cudaErrorInvalidValue;
  });
}

CUresult cuLinkAddFile(CUlinkState Link, CUjitInputType Type, const char *Path,
                       unsigned /*NumOptions*/, CUjit_option * /*Options*/,
                       void ** /*Values*/) {
  return withLink(Link, [&] {
    // The CPU device has its own runtime for launches from device code.
    if (Path && sys::path::filename(Path) == "libcudadevrt.a")
      return cudaSuccess;
    const auto File = MemoryBuffer::getFile(Path ? Path : "");
    return File ? addInput(Link, Type, (*File)->getBuffer())
                : cudaErrorFileNotFound;
  });
}

CUresult cuLinkComplete(CUlinkState Link, void **Image, size_t *Size) {
  return withLink(Link, [&] {
    Link->Output = join(Link->Inputs, LinkedPartStart);
    store(Size, Link->Output.size() + 1);
    return store(Image, Link->Output.data());
  });
}

CUresult cuLinkDestroy(CUlinkState Link) {
  const auto Lock = lockRuntime();
  return Links.erase(Link) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}
