// The names and descriptions of the errors that this device returns, and of
// other common errors. They match CUDA's text, since programs compare against
// it.

#include "cpu/cudart/Api.h"

namespace {

struct ErrorText {
  const char *Name;
  const char *Description;
};

} // namespace

static ErrorText textOf(cudaError_t Error) {
#define ERROR_TEXT(Code, Description)                                          \
  case Code:                                                                   \
    return { #Code, Description }
  switch (Error) {
    ERROR_TEXT(cudaSuccess, "no error");
    ERROR_TEXT(cudaErrorInvalidValue, "invalid argument");
    ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory");
    ERROR_TEXT(cudaErrorInitializationError, "initialization error");
    ERROR_TEXT(cudaErrorCudartUnloading, "driver shutting down");
    ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid configuration argument");
    ERROR_TEXT(cudaErrorInvalidPitchValue, "invalid pitch argument");
    ERROR_TEXT(cudaErrorInvalidSymbol, "invalid device symbol");
    ERROR_TEXT(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor");
    ERROR_TEXT(cudaErrorInvalidFilterSetting,
               "linear filtering not supported for non-float type");
    ERROR_TEXT(cudaErrorInvalidNormSetting,
               "read as normalized float not supported for data type");
    ERROR_TEXT(cudaErrorInvalidMemcpyDirection,
               "invalid copy direction for memcpy");
    ERROR_TEXT(cudaErrorInsufficientDriver,
               "CUDA driver version is insufficient for CUDA runtime version");
    ERROR_TEXT(cudaErrorMissingConfiguration,
               "__global__ function call is not configured");
    ERROR_TEXT(cudaErrorInvalidDeviceFunction, "invalid device function");
    ERROR_TEXT(cudaErrorNoDevice, "no CUDA-capable device is detected");
    ERROR_TEXT(cudaErrorInvalidDevice, "invalid device ordinal");
    ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid resource handle");
    ERROR_TEXT(cudaErrorNotReady, "device not ready");
    ERROR_TEXT(cudaErrorIllegalAddress,
               "an illegal memory access was encountered");
    ERROR_TEXT(cudaErrorLaunchOutOfResources,
               "too many resources requested for launch");
    ERROR_TEXT(cudaErrorLaunchTimeout,
               "the launch timed out and was terminated");
    ERROR_TEXT(cudaErrorIllegalState,
               "the operation cannot be performed in the present state");
    ERROR_TEXT(cudaErrorCooperativeLaunchTooLarge,
               "too many blocks in cooperative launch");
    ERROR_TEXT(cudaErrorStreamCaptureUnsupported,
               "operation not permitted when stream is capturing");
    ERROR_TEXT(cudaErrorStreamCaptureInvalidated,
               "operation failed due to a previous error during capture");
    ERROR_TEXT(cudaErrorAssert, "device-side assert triggered");
    ERROR_TEXT(cudaErrorHostMemoryAlreadyRegistered,
               "part or all of the requested memory range is already mapped");
    ERROR_TEXT(cudaErrorHostMemoryNotRegistered,
               "pointer does not correspond to a registered memory region");
    ERROR_TEXT(cudaErrorMisalignedAddress, "misaligned address");
    ERROR_TEXT(cudaErrorLaunchFailure, "unspecified launch failure");
    ERROR_TEXT(cudaErrorNotSupported, "operation not supported");
    ERROR_TEXT(
        cudaErrorGraphExecUpdateFailure,
        "the graph update was not performed because it included changes "
        "which violated constraints specific to instantiated graph update");
    ERROR_TEXT(cudaErrorUnknown, "unknown error");
  default:
    return {"unrecognized error code", "unrecognized error code"};
  }
}

const char *cudaGetErrorName(cudaError_t Error) { return textOf(Error).Name; }

const char *cudaGetErrorString(cudaError_t Error) {
  return textOf(Error).Description;
}
