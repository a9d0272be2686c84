#include "methods/shared/bins.h"

#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/streams.h"
#include "overtone/error.h"

namespace overtone {
namespace {

Vector even_edges(double low, double high, Index n_bins) {
  Vector edges(n_bins + 1, high);
  const double step = (high - low) / real(n_bins);
  for (Index k = 0; k < n_bins; ++k) edges[k] = low + real(k) * step;
  return edges;
}

/// The values at rising `ranks`. A histogram tells which few values can have those ranks, and only
/// they are put in order.
Vector order_statistics(Span values, double low, double high, const Indices& ranks) {
  const Index cells = std::clamp<Index>(std::ssize(values) / 8, 1, 4096);
  const double factor = std::min(real(cells) / (high - low), 1e300);
  const auto cell_of = [&](double value) { return static_cast<Index>((value - low) * factor); };
  std::vector<int> counts(cells + 1);
  for (const double value : values) ++counts[cell_of(value)];

  std::vector<char> wanted(cells + 1);
  Indices places;
  Index passed = 0;
  Index skipped = 0;
  for (Index cell = 0; cell <= cells; ++cell) {
    passed += counts[cell];
    while (places.size() < ranks.size() && ranks[places.size()] < passed) {
      places.push_back(ranks[places.size()] - skipped);
      wanted[cell] = 1;
    }
    skipped += wanted[cell] != 0 ? 0 : counts[cell];
  }
  Vector kept;
  for (const double value : values) {
    if (wanted[cell_of(value)] != 0) kept.push_back(value);
  }
  std::ranges::sort(kept);
  Vector out;
  for (const Index place : places) out.push_back(kept[place]);
  return out;
}

Vector quantile_edges(Span values, double low, double high, Index n_bins) {
  const Index gaps = std::ssize(values) - 1;
  Indices ranks;
  for (Index k = 1; k < n_bins; ++k) {
    const Index below = k * gaps / n_bins;
    if (ranks.empty() || ranks.back() < below) ranks.push_back(below);
    if (ranks.back() == below) ranks.push_back(below + 1);
  }
  const Vector sorted = order_statistics(values, low, high, ranks);
  Vector edges(n_bins + 1, high);
  edges[0] = low;
  for (Index k = 1, place = 0; k < n_bins; ++k) {
    while (ranks[place] < k * gaps / n_bins) ++place;
    edges[k] = std::lerp(sorted[place], sorted[place + 1], real(k * gaps % n_bins) / real(n_bins));
  }
  return edges;
}

/// One of Lloyd's steps. `totals` holds the running sums of the sorted values, from zero.
Vector moved_centres(Span sorted, Span totals, Span centres) {
  const Index count = std::ssize(centres);
  Indices starts(count + 1, std::ssize(sorted));
  starts[0] = 0;
  for (Index k = 1; k < count; ++k) {
    starts[k] =
        std::ranges::upper_bound(sorted, (centres[k - 1] + centres[k]) / 2) - sorted.begin();
  }
  Indices ends(starts.begin() + 1, starts.end());
  Indices empty;
  for (Index k = 0; k < count; ++k) {
    if (starts[k] == ends[k]) empty.push_back(k);
  }

  // An empty cluster takes the value that lies furthest from its own centre, which is at an end.
  Vector moved(centres.begin(), centres.end());
  const auto reach = [&](Index k) {
    return std::max(std::abs(sorted[starts[k]] - centres[k]),
                    std::abs(sorted[ends[k] - 1] - centres[k]));
  };
  std::vector<std::pair<double, Index>> donors;
  for (Index k = 0; k < count && !empty.empty(); ++k) {
    if (starts[k] < ends[k]) donors.emplace_back(reach(k), k);
  }
  std::ranges::make_heap(donors);
  for (const Index taker : empty) {
    if (donors.empty() || donors.front().first == 0) break;
    std::ranges::pop_heap(donors);
    const auto [distance, k] = donors.back();
    donors.pop_back();
    const bool first = std::abs(sorted[starts[k]] - centres[k]) == distance;
    moved[taker] = first ? sorted[starts[k]++] : sorted[--ends[k]];
    if (starts[k] == ends[k]) continue;
    donors.emplace_back(reach(k), k);
    std::ranges::push_heap(donors);
  }
  for (Index k = 0; k < count; ++k) {
    if (starts[k] < ends[k]) {
      moved[k] = (totals[ends[k]] - totals[starts[k]]) / real(ends[k] - starts[k]);
    }
  }
  return moved;
}

/// It stops once the centres' squared moves sum to less than 1e-4 of the variance.
Vector kmeans_edges(Span values, double low, double high, Index n_bins) {
  constexpr int kMostSteps = 300;
  const double origin = mean(values);
  Vector sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  Vector totals{0.0};
  double variance = 0;
  for (double& value : sorted) {
    value -= origin;
    totals.push_back(totals.back() + value);
    variance += value * value / real(std::ssize(sorted));
  }
  Vector edges = even_edges(low, high, n_bins);
  Vector centres(n_bins);
  for (Index k = 0; k < n_bins; ++k) centres[k] = (edges[k] + edges[k + 1]) / 2 - origin;
  for (int step = 0; step < kMostSteps; ++step) {
    Vector moved = moved_centres(sorted, totals, centres);
    double shift = 0;
    for (Index k = 0; k < n_bins; ++k) shift += (moved[k] - centres[k]) * (moved[k] - centres[k]);
    centres = std::move(moved);
    std::ranges::sort(centres);
    if (shift <= 1e-4 * variance) break;
  }
  for (Index k = 1; k < n_bins; ++k) {
    edges[k] = std::clamp(origin + (centres[k - 1] + centres[k]) / 2, low, high);
  }
  return edges;
}

}  // namespace

Vector bin_edges(Span values, Index n_bins, std::string_view strategy) {
  require(n_bins >= 1 && n_bins <= kMostBins, "n_bins must be from 1 to ", kMostBins, "; got ",
          n_bins);
  const auto [low, high] = StreamOps(Context{}).extremes(values);
  // Relative for small values, so that trace amounts can be binned in any unit.
  const double narrowest = 1e-8 * std::min(1.0, std::max(-low, high));
  if (high - low <= narrowest) return {low, high};
  const Vector edges = strategy == "uniform"  ? even_edges(low, high, n_bins)
                       : strategy == "kmeans" ? kmeans_edges(values, low, high, n_bins)
                                              : quantile_edges(values, low, high, n_bins);
  Vector kept{low};
  for (const double edge : inner_edges(edges)) {
    if (edge - kept.back() > narrowest) kept.push_back(edge);
  }
  kept.push_back(high);
  return kept;
}

Indices bin_labels(Span values, Span edges) {
  Indices labels;
  labels.reserve(values.size());
  for (const double value : values) {
    labels.push_back(std::ranges::upper_bound(edges, value) - edges.begin());
  }
  return labels;
}

}  // namespace overtone
