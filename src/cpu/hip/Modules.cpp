// Modules that the program loads at run time. On this device, a code object is
// the device module's bitcode.

#include "cpu/cudart/Registry.h"
#include "cpu/hip/Hip.h"
#include "cpu/run/Stop.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Bitcode/LLVMBitCodes.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace warpheat::cpu::hip {

static DenseSet<void *> LoadedModules;

static cudaError_t asError(abi::hip::Status Code) {
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
  return static_cast<cudaError_t>(Code);
}

/// Returns the size of the bitcode, which the program does not pass. Each
/// top-level block records its length, and the string table comes last.
static size_t sizeOfBitcode(const char *Start) {
  using support::endian::read32le;
  const char *Next = Start + 4;
  for (unsigned Block = 0; Block != bitc::STRTAB_BLOCK_ID;
       Next += 8 + (size_t{4} * read32le(Next + 4)))
    Block = (read32le(Next) >> 2) & 0xff;
  return Next - Start;
}

int loadModuleData(void **Module, const char *Image) {
  return onDevice([&](Device &) {
    if (!Module || !Image)
      return cudaErrorInvalidValue;
    auto StartsWith = [&](StringLiteral Magic) {
      return std::strncmp(Image, Magic.data(), Magic.size()) == 0;
    };
    if (StartsWith("\177ELF") || StartsWith("__CLANG_OFFLOAD") ||
        StartsWith("CCOB"))
      stop("the program loads a code object that was compiled for a GPU; "
           "compile it through warpheat with WARPHEAT_DEVICE=cpu, as a bundle");
    if (!StartsWith("BC\xc0\xde"))
      return asError(abi::hip::InvalidImage);
    LoadedModules.insert(*Module =
                             addModule(StringRef(Image, sizeOfBitcode(Image))));
    return cudaSuccess;
  });
}

int loadModule(void **Module, const char *Path) {
  const auto File = MemoryBuffer::getFile(Path ? Path : "");
  return File ? loadModuleData(Module, (*File)->getBufferStart())
              : record(asError(abi::hip::FileNotFound));
}

static int withModule(void *Module, function_ref<bool(Device &)> Use) {
  return onDevice([&](Device &Dev) {
    return LoadedModules.contains(Module) && Use(Dev)
               ? cudaSuccess
               : asError(abi::hip::NotFound);
  });
}

int unloadModule(void *Module) {
  return withModule(Module, [&](Device &Dev) {
    removeModule(Dev, Module);
    return LoadedModules.erase(Module);
  });
}

int getFunction(const void **Kernel, void *Module, const char *Name) {
  return withModule(Module, [&](Device &Dev) {
    const void *Stub = addKernelOf(Dev, Module, Name);
    return Stub && store(Kernel, Stub) == cudaSuccess;
  });
}

int getGlobal(void **Address, size_t *Size, void *Module, const char *Name) {
  return withModule(Module, [&](Device &Dev) {
    const MutableArrayRef<char> Bytes = findVariableOf(Dev, Module, Name);
    store(Address, Bytes.data());
    store(Size, Bytes.size());
    return !Bytes.empty();
  });
}

int launchFunction(const void *Kernel, unsigned GridX, unsigned GridY,
                   unsigned GridZ, unsigned BlockX, unsigned BlockY,
                   unsigned BlockZ, unsigned SharedBytes, cudaStream_t Stream,
                   void **Arguments, void **Extra) {
  // Extra is the other way to pass arguments: HIP_LAUNCH_PARAM_BUFFER_POINTER,
  // followed by one buffer that holds them all.
  SmallVector<void *> Unpacked;
  if (const cudaError_t Failure = onDevice([&](Device &Dev) {
        const Program::Kernel *Compiled = findKernel(Dev, Kernel);
        if (Compiled && Extra && reinterpret_cast<uintptr_t>(Extra[0]) == 1)
          for (const KernelShape::Parameter Parameter :
               Compiled->Shape.Parameters)
            Unpacked.push_back(static_cast<char *>(Extra[1]) +
                               Parameter.Offset);
        return invalidUnless(Compiled && !(Arguments && Extra));
      }))
    return Failure;
  return cudaLaunchKernel(
      Kernel, {GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ},
      Unpacked.empty() ? Arguments : Unpacked.data(), SharedBytes, Stream);
}

} // namespace warpheat::cpu::hip
