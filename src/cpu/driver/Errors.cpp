// The names and meanings of the errors that the CPU device's driver gives.

#include "cpu/driver/Api.h"

namespace {

struct Wording {
  CUresult Code;
  const char *Name;
  const char *Meaning;
};

} // namespace

#define WORDING(Code, Meaning)                                                 \
  Wording { Code, #Code, Meaning }
static constexpr Wording Wordings[] = {
    WORDING(CUDA_SUCCESS, "no error"),
    WORDING(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    WORDING(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    WORDING(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    WORDING(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    WORDING(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    WORDING(CUDA_ERROR_INVALID_IMAGE, "device kernel image is invalid"),
    WORDING(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    WORDING(CUDA_ERROR_NO_BINARY_FOR_GPU,
            "no kernel image is available for execution on the device"),
    WORDING(CUDA_ERROR_FILE_NOT_FOUND, "file not found"),
    WORDING(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    WORDING(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    WORDING(CUDA_ERROR_NOT_READY, "device not ready"),
    WORDING(CUDA_ERROR_ILLEGAL_ADDRESS,
            "an illegal memory access was encountered"),
    WORDING(CUDA_ERROR_CONTEXT_IS_DESTROYED, "context is destroyed"),
    WORDING(CUDA_ERROR_ASSERT, "device-side assert triggered"),
    WORDING(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address"),
    WORDING(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
    WORDING(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
            "too many blocks in cooperative launch"),
    WORDING(CUDA_ERROR_NOT_PERMITTED, "operation not permitted"),
    WORDING(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    WORDING(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "operation not permitted when stream is capturing"),
    WORDING(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
            "operation failed due to a previous error during capture"),
    WORDING(CUDA_ERROR_UNKNOWN, "unknown error"),
};

static CUresult giveWording(CUresult Code, const char *Wording::*Part,
                            const char **Text) {
  const auto *Found = std::ranges::find(Wordings, Code, &Wording::Code);
  const bool IsKnown = Found != std::end(Wordings);
  warpheat::cpu::give(Text, IsKnown ? Found->*Part : nullptr);
  return Text && IsKnown ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult Code, const char **Text) {
  return giveWording(Code, &Wording::Name, Text);
}

CUresult cuGetErrorString(CUresult Code, const char **Text) {
  return giveWording(Code, &Wording::Meaning, Text);
}
