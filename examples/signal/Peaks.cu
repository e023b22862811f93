#include "Signal.h"

#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>

struct IsPeak {
  const float *Samples;

  __device__ bool operator()(int I) const {
    return Samples[I] > Samples[I - 1] && Samples[I] > Samples[I + 1];
  }
};

long countPeaks(const std::vector<float> &Samples) {
  if (Samples.size() < 3)
    return 0;
  const thrust::device_vector<float> OnDevice = Samples;
  const thrust::counting_iterator<int> Second(1);
  return thrust::count_if(Second, Second + (Samples.size() - 2),
                          IsPeak{OnDevice.data().get()});
}
