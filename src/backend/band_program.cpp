#include <algorithm>

#include "backend/band_arithmetic.h"
#include "core/parallel.h"

namespace overtone {
namespace {

/// Every device's tile divides this.
constexpr Index kLeastCut = 512;
/// The size of a huge page, which one thread should fault in alone, and of a pinned buffer.
constexpr Index kCutBytes = Index{2} << 20;

}  // namespace

Index BandCall::cpu_grain() const {
  Index narrowest = 8;
  for (const BandArray& array : outputs) narrowest = std::min(narrowest, array.element_bytes);
  const Index worthwhile = (Index{1} << 17) / std::ssize(program.steps);
  return round_up(std::clamp(count / 48, worthwhile + 2048, kCutBytes / narrowest), kLeastCut);
}

Index BandCall::gpu_chunk() const {
  const Index moved = bytes_of(inputs, false) + bytes_of(outputs, false);
  // Without copies, a launch need only be short enough to cancel after.
  if (moved == 0) return round_up((Index{1} << 35) / std::ssize(program.steps), kLeastCut);
  // The rest of a pinned buffer is for totals.
  const Index most = kCutBytes * 3 / 4 / moved;
  return std::max<Index>(std::clamp(count / 16, most / 4, most) / kLeastCut, 1) * kLeastCut;
}

Index BandCall::bytes_of(std::span<const BandArray> arrays, bool resident) {
  Index bytes = 0;
  for (const BandArray& array : arrays)
    bytes += array.resident == resident ? array.element_bytes : 0;
  return bytes;
}

std::vector<BandTotal> BandCall::empty_totals() const {
  std::vector<BandTotal> totals(program.totals.size());
  std::ranges::transform(program.totals, totals.begin(),
                         [](const BandInstruction& step) { return empty_total(step.op); });
  return totals;
}

void BandCall::merge(std::span<const BandTotal> parts, std::span<BandTotal> totals) const {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t own = i % totals.size();
    merge_total(program.totals[own].op, parts[i], totals[own]);
  }
}

}  // namespace overtone
