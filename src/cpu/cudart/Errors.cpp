// The words for the errors that this device gives, and for other common ones.
// Programs compare them with CUDA's, so they are the same.

#include "cpu/cudart/Api.h"

namespace {

struct Wording {
  const char *Name;
  const char *Meaning;
};

} // namespace

static Wording wordingOf(cudaError_t Error) {
#define WORDING(Code, Meaning)                                                 \
  case Code:                                                                   \
    return { #Code, Meaning }
  switch (Error) {
    WORDING(cudaSuccess, "no error");
    WORDING(cudaErrorInvalidValue, "invalid argument");
    WORDING(cudaErrorMemoryAllocation, "out of memory");
    WORDING(cudaErrorInitializationError, "initialization error");
    WORDING(cudaErrorCudartUnloading, "driver shutting down");
    WORDING(cudaErrorInvalidConfiguration, "invalid configuration argument");
    WORDING(cudaErrorInvalidPitchValue, "invalid pitch argument");
    WORDING(cudaErrorInvalidSymbol, "invalid device symbol");
    WORDING(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor");
    WORDING(cudaErrorInvalidFilterSetting,
            "linear filtering not supported for non-float type");
    WORDING(cudaErrorInvalidNormSetting,
            "read as normalized float not supported for data type");
    WORDING(cudaErrorInvalidMemcpyDirection,
            "invalid copy direction for memcpy");
    WORDING(cudaErrorInsufficientDriver,
            "CUDA driver version is insufficient for CUDA runtime version");
    WORDING(cudaErrorMissingConfiguration,
            "__global__ function call is not configured");
    WORDING(cudaErrorInvalidDeviceFunction, "invalid device function");
    WORDING(cudaErrorNoDevice, "no CUDA-capable device is detected");
    WORDING(cudaErrorInvalidDevice, "invalid device ordinal");
    WORDING(cudaErrorInvalidResourceHandle, "invalid resource handle");
    WORDING(cudaErrorNotReady, "device not ready");
    WORDING(cudaErrorIllegalAddress,
            "an illegal memory access was encountered");
    WORDING(cudaErrorLaunchOutOfResources,
            "too many resources requested for launch");
    WORDING(cudaErrorLaunchTimeout, "the launch timed out and was terminated");
    WORDING(cudaErrorIllegalState,
            "the operation cannot be performed in the present state");
    WORDING(cudaErrorCooperativeLaunchTooLarge,
            "too many blocks in cooperative launch");
    WORDING(cudaErrorStreamCaptureUnsupported,
            "operation not permitted when stream is capturing");
    WORDING(cudaErrorStreamCaptureInvalidated,
            "operation failed due to a previous error during capture");
    WORDING(cudaErrorAssert, "device-side assert triggered");
    WORDING(cudaErrorHostMemoryAlreadyRegistered,
            "part or all of the requested memory range is already mapped");
    WORDING(cudaErrorHostMemoryNotRegistered,
            "pointer does not correspond to a registered memory region");
    WORDING(cudaErrorMisalignedAddress, "misaligned address");
    WORDING(cudaErrorLaunchFailure, "unspecified launch failure");
    WORDING(cudaErrorNotSupported, "operation not supported");
    WORDING(cudaErrorGraphExecUpdateFailure,
            "the graph update was not performed because it included changes "
            "which violated constraints specific to instantiated graph update");
    WORDING(cudaErrorUnknown, "unknown error");
  default:
    return {"unrecognized error code", "unrecognized error code"};
  }
}

const char *cudaGetErrorName(cudaError_t Error) {
  return wordingOf(Error).Name;
}

const char *cudaGetErrorString(cudaError_t Error) {
  return wordingOf(Error).Meaning;
}
