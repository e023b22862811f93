#ifndef SIGNAL_H
#define SIGNAL_H

#include <vector>

/// Replaces each sample by the mean of those within Radius of it.
std::vector<float> smooth(const std::vector<float> &Samples, int Radius);

/// Returns how many samples are above both of their neighbours.
long countPeaks(const std::vector<float> &Samples);

#endif
