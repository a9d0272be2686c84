#include "backend/view_bank.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/parallel.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// A multiple of every back end's lanes.
constexpr Index kRowStep = 64;

Vector without(MatrixView directions, Vector values) {
  for (Index k = 0; k < directions.rows; ++k) {
    const double overlap = std::inner_product(values.begin(), values.end(), directions[k], 0.0);
    for (Index j = 0; j < directions.cols; ++j) values[j] -= overlap * directions[k][j];
  }
  return values;
}

}  // namespace

void ViewBank::add(BandOperator map, Matrix removed) {
  require(map.inputs() == width_ && map.outputs() == width_ &&
              (removed.empty() || removed.cols() == width_),
          "an operator does not keep the ", width_, " channels of its bank");
  const Index first_tap = std::ssize(taps_);
  const Index first_removed = round_up(first_tap + std::ssize(map.taps()), kRowStep);
  const Index stride = round_up(width_, kRowStep);
  const Index end = first_removed + removed.rows() * stride;
  require(end <= std::numeric_limits<int>::max(), "the operators may have 2^31 weights; got ", end);

  const ViewStage stage{.number = static_cast<int>(size()),
                        .first_band = static_cast<int>(bands_.size()),
                        .band_count = static_cast<int>(map.bands().size()),
                        .first_removed = static_cast<int>(first_removed),
                        .removed_stride = static_cast<int>(stride),
                        .removed_count = static_cast<int>(removed.rows())};
  for (Band band : map.bands()) {
    band.tap += static_cast<int>(first_tap);
    bands_.push_back(band);
  }
  taps_.resize(end, 0.0);
  std::ranges::copy(map.taps(), taps_.begin() + first_tap);
  for (Index k = 0; k < removed.rows(); ++k) {
    std::ranges::copy(removed.row(k), taps_.begin() + first_removed + k * stride);
  }
  entries_.push_back({std::move(map), std::move(removed), stage});
}

Vector ViewBank::apply(Index number, Vector spectrum) const {
  return entries_[number].map.apply(without(entries_[number].removed, std::move(spectrum)));
}

Vector ViewBank::apply_transposed(Index number, Span coefficients) const {
  return without(entries_[number].removed, entries_[number].map.apply_transposed(coefficients));
}

}  // namespace overtone
