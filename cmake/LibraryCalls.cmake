# Lists the functions of NVIDIA's libraries that the CPU device intercepts, one per line: those that take a
# handle, since the CPU device creates the handles, and all of NVML's. They are read from the headers in `folders`.
function(write_library_calls path folders)
  set(handle "(cublas|cublasLt|cusparse|cusolverDn|cusolverSp)Handle_t|curandGenerator_t")
  set(space "[ \t\r\n]*")
  # A program that links NVML must start even if the toolkit of this build has no header for it.
  set(calls nvmlErrorString nvmlInit_v2 nvmlInitWithFlags nvmlShutdown nvmlSystemGetDriverVersion
            nvmlSystemGetCudaDriverVersion nvmlSystemGetNVMLVersion)
  foreach(query ClockInfo ComputeRunningProcesses_v3 Count_v2 CudaComputeCapability CurrentClocksEventReasons
                CurrentClocksThrottleReasons EnforcedPowerLimit FanSpeed HandleByIndex_v2 HandleByPciBusId_v2
                HandleByUUID Index MaxClockInfo MemoryInfo MemoryInfo_v2 Name PciInfo_v3 PerformanceState
                PowerManagementLimit PowerUsage Temperature TemperatureThreshold TotalEnergyConsumption UUID
                UtilizationRates)
    list(APPEND calls nvmlDeviceGet${query})
  endforeach()

  foreach(name cublas_api.h cublasLt.h curand.h cusolverDn.h cusolverSp.h cusolverSp_LOWLEVEL_PREVIEW.h
               cusparse.h nvml.h)
    list(TRANSFORM folders APPEND /${name} OUTPUT_VARIABLE candidates)
    file(GLOB headers ${candidates})
    foreach(header IN LISTS headers)
      file(READ ${header} text)
      string(REGEX MATCHALL "cu[A-Za-z0-9_]+${space}\\(${space}(const )?(${handle})|DECLDIR nvml[A-Za-z0-9_]+"
             found "${text}")
      list(TRANSFORM found REPLACE "DECLDIR |${space}\\(.*" "")
      list(APPEND calls ${found})
    endforeach()
  endforeach()
  # The real library makes this kind of generator, which needs no GPU.
  list(REMOVE_ITEM calls curandCreateGeneratorHost)
  list(REMOVE_DUPLICATES calls)
  list(JOIN calls "\n" lines)
  file(CONFIGURE OUTPUT ${path} CONTENT "${lines}")
endfunction()
