#pragma once

#include <string>
#include <vector>

#include "offload/work.h"

namespace overtone {

/// Per second, on one thread and on all that were measured.
struct Rate {
  double one;
  double all;
};

/// Of a pass over arrays in ordinary memory.
struct PassCosts {
  double call_seconds;
  /// What it adds to share a pass among threads.
  double team_seconds;
  /// Bytes, the written ones into fresh pages.
  Rate read;
  Rate written;
  /// Additions, on one core or the whole GPU.
  ByWidth steps;
};

/// The constants of the cost model. Until they are measured, they are those of a current server
/// with the fastest GPU, so that no work that might gain is overlooked.
struct MachineCosts {
  bool measured = false;
  /// Empty if none was measured.
  std::string gpu_name;
  double threads = 16;

  /// Float64 multiply-adds in a matrix product.
  Rate cpu_products{2.5e10, 2.3e11};
  /// How much faster all the threads add than one.
  double cpu_speedup = 9;
  PassCosts cpu{1e-6, 1e-5, {1e10, 1e11}, {4e9, 4e10}, {2e10, 1e10, 2e10, 1e10}};

  double gpu_start_seconds = 0.3;
  double gpu_products = 2.2e13;
  double gpu_bandwidth = 3.3e12;
  double gpu_resident_seconds = 2.5e-5;
  PassCosts gpu{2.5e-5, 1e-4, {8e9, 4.5e10}, {4.5e9, 3.5e10}, {3e12, 2e12, 3e12, 2e12}};

  /// Every number, by the name that the cache and `overtone devices` give it.
  std::vector<std::pair<std::string, double*>> fields();

  /// Both leave out starting the device.
  double cpu_seconds(const Work& work, int thread_count) const;
  double gpu_seconds(const Work& work, int thread_count) const;

 private:
  /// Between the two measurements, by a power law.
  double at(Rate rate, double thread_count) const;
  double moving_seconds(const PassCosts& costs, double read, double written,
                        double thread_count) const;
};

}  // namespace overtone
