#include "workflow/sample_folds.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <cstdio>
#include <unordered_map>

#include "core/parallel.h"
#include "core/real.h"
#include "core/statistics.h"

namespace overtone {
namespace {

/// The same on every platform, since it settles the order of samples with equal responses.
std::uint64_t fingerprint(Span row, std::uint64_t hash = 0) {
  for (const double value : row) {
    hash = (hash ^ std::bit_cast<std::uint64_t>(value + 0.0)) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29;
  }
  return hash;
}

Index root(Indices& parents, Index unit) {
  while (parents[unit] != unit) unit = parents[unit] = parents[parents[unit]];
  return unit;
}

}  // namespace

Indices fingerprints(const Context& context, MatrixView x) {
  Indices prints(x.rows);
  parallel_ranges(context, x.rows, row_grain(x.cols), [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) prints[i] = static_cast<Index>(fingerprint(x.row(i)));
  });
  return prints;
}

SampleFolds::SampleFolds(const Context& context, const Inputs& inputs)
    : SampleFolds(Units(inputs), inputs.y(), fingerprints(context, inputs.X()), inputs.X()) {}

SampleFolds::SampleFolds(Units units, MatrixView responses, std::span<const Index> prints,
                         MatrixView x)
    : units_(std::move(units)) {
  const Index n = responses.rows;
  const auto print = [&](Index row) { return static_cast<std::uint64_t>(prints[row]); };
  Indices parents = index_range(0, units_.count());
  std::unordered_map<std::uint64_t, Index> first_with;
  for (Index i = 0; i < n; ++i) {
    const Index twin = first_with.try_emplace(print(i), i).first->second;
    if (units_.of_row[twin] == units_.of_row[i] ||
        (!x.empty() && !std::ranges::equal(x.row(i), x.row(twin))))
      continue;
    parents[root(parents, units_.of_row[i])] = root(parents, units_.of_row[twin]);
    ++copies_;
    parted_copy_ = {twin, i};
  }
  first_with = decltype(first_with)();
  Indices joined_units;
  for (const Index unit : units_.of_row) joined_units.push_back(root(parents, unit));
  Units joined(codes_by_appearance(joined_units), units_.name);
  if (units_.count() == n ||
      std::ranges::max(joined.sizes) <= std::max(n / 10, std::ranges::max(units_.sizes))) {
    units_ = std::move(joined);
    parted_copy_.reset();
  }
  Vector y = column_of(responses, 0);
  for (Index i = 0; responses.cols > 1 && i < n; ++i) y[i] = real(argmax(responses.row(i)));
  independent_ = units_.independent_count(y);

  // Summed in order of size, so that rounding does not depend on the order of the rows either.
  ranked_rows_ = index_range(0, n);
  std::ranges::sort(ranked_rows_, {}, [&](Index i) { return std::pair(y[i], print(i)); });
  std::vector<std::pair<double, std::uint64_t>> keys(units_.count());
  for (const Index i : ranked_rows_) {
    const Index unit = units_.of_row[i];
    keys[unit].first += y[i] / static_cast<double>(units_.sizes[unit]);
    keys[unit].second += print(i);
    data_print_ += fingerprint(std::array{y[i], 1.0}, print(i));
  }
  by_response_ = index_range(0, units_.count());
  std::ranges::sort(by_response_, {}, [&](Index unit) { return keys[unit]; });
}

std::string SampleFolds::data_fingerprint() const {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, data_print_);
  return digits.data();
}

Indices SampleFolds::evenly(Index count) const {
  Indices rows;
  for (Index i = 0; i < count; ++i)
    rows.push_back(ranked_rows_[i * (std::ssize(ranked_rows_) - 1) / (count - 1)]);
  return rows;
}

Indices SampleFolds::stratified(Index folds, std::uint64_t seed) const {
  return deal_folds(units_.of_row, by_response_, folds, seed);
}

Indices SampleFolds::blocked(Index folds) const {
  Indices ids;
  for (const Index unit : units_.of_row) ids.push_back(unit * folds / units_.count());
  return ids;
}

}  // namespace overtone
