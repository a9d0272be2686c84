#pragma once

// One core reads memory only as fast as its requests overlap, so loops over spectra ask early.

#include "backend/cpu/simd/lanes.h"

namespace overtone::cpu {
namespace {

/// The address may lie beyond any array, where a pointer may not.
OVERTONE_INLINE void fetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

/// AMD's cores run ahead of a stream well enough alone, and asking costs them up to a fifth.
OVERTONE_INLINE bool streams_need_fetching() {
#ifdef __x86_64__
  return !__builtin_cpu_is("amd");
#else
  return true;
#endif
}

/// Called for each cache line of a matrix, this fetches each block of eight pages during the one
/// before. It takes the pages in turn, since the processor then runs ahead in all eight, which is a
/// quarter faster than in one.
OVERTONE_INLINE void fetch_input(const double* x) {
  constexpr std::uintptr_t kLine = 64;
  constexpr std::uintptr_t kPage = 4096;
  constexpr std::uintptr_t kPages = 8;
  if (!streams_need_fetching()) return;
  const auto address = reinterpret_cast<std::uintptr_t>(x);
  const std::uintptr_t line = address % (kPages * kPage) / kLine;
  fetch((address | (kPages * kPage - 1)) + 1 + line % kPages * kPage + line / kPages * kLine);
}

OVERTONE_INLINE void fetch_output(const double* out) {
  if (streams_need_fetching()) fetch(reinterpret_cast<std::uintptr_t>(out) + 2048);
}

}  // namespace
}  // namespace overtone::cpu
