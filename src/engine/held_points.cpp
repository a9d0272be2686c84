#include "engine/held_points.h"

#include <limits>
#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/cpu/outline.h"
#include "core/mirrors.h"
#include "core/parallel.h"
#include "core/real.h"
#include "offload/placement.h"
#include "overtone/error.h"

namespace overtone {
namespace {

Vector distances_from(const Context& context, Span centre, MatrixView x) {
  Vector out(x.rows);
  parallel_ranges(context, x.rows, row_grain(x.cols), [&](Index first, Index last) {
    cpu::kernels(context).squared_distances(x.cols, centre.data(), x[first], x.stride, last - first,
                                            out.data() + first);
    for (Index i = first; i < last; ++i) out[i] = std::sqrt(out[i]);
  });
  return out;
}

/// The greatest distance between two rows of y. Repeats go first, or every tie would be measured.
double reach_of(const Context& context, MatrixView y) {
  if (y.cols == 1) {
    const auto [low, high] = std::ranges::minmax(column_of(y, 0));
    return std::sqrt((high - low) * (high - low));
  }
  Indices rows = index_range(0, y.rows);
  std::ranges::sort(rows, [&](Index a, Index b) {
    return std::ranges::lexicographical_compare(y.row(a), y.row(b));
  });
  const auto same = [&](Index a, Index b) { return std::ranges::equal(y.row(a), y.row(b)); };
  rows.erase(std::unique(rows.begin(), rows.end(), same), rows.end());
  if (rows.size() < 2) return 0;
  std::ranges::sort(rows);
  HeldPoints points(context, cpu_backend(), y, cpu::outline_of(context, y, 0, 1));
  return std::sqrt(points.farthest_pair(rows).distance);
}

}  // namespace

CloseLists::CloseLists(const std::vector<ClosePair>& pairs, Index places)
    : pairs_(pairs.size()), starts_(places + 1, 0) {
  for (const ClosePair& pair : pairs) ++starts_[pair.other];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const ClosePair& pair : pairs) pairs_[--starts_[pair.other]] = pair;
}

HeldPoints::HeldPoints(const Context& context, Backend& backend, MatrixView x,
                       const Outline& outline)
    : context_(context),
      x_(x),
      centre_(outline.centre),
      points_(backend.hold(context, x, outline)) {}

const Vector& HeldPoints::radii() {
  if (radii_.empty()) radii_ = distances_from(context_, centre_, x_);
  return radii_;
}

void HeldPoints::join(MatrixView y, bool labels) {
  const double y_reach = y.empty() ? 0 : reach_of(context_, y);
  if (y_reach == 0) return;
  const double x_reach = std::sqrt(farthest_pair(index_range(0, x_.rows)).distance);
  responses_ = {y, labels, x_reach > 0 ? x_reach : 1, labels ? 1 : y_reach};
  points_->add_responses(responses_);

  Vector middle(y.cols);
  for (Index k = 0; k < y.cols; ++k) {
    const auto [low, high] = std::ranges::minmax(column_of(y, k));
    middle[k] = std::midpoint(low, high);
  }
  const Vector y_radii = distances_from(context_, middle, y);
  for (Index i = 0; i < x_.rows; ++i) {
    radii_[i] = radii_[i] / responses_.x_reach + (labels ? 0.5 : y_radii[i] / y_reach);
  }
}

// Blocks of the outermost rows are compared with as many of the rest as their radii leave.
HeldPoints::Pair HeldPoints::farthest_pair(Rows rows) {
  constexpr Index kNone = std::numeric_limits<Index>::max();
  const Vector& radius = radii();
  std::vector<std::pair<double, Index>> sorted;
  for (const Index row : rows) sorted.emplace_back(-radius[row], row);
  std::ranges::sort(sorted);
  Indices order;
  for (const auto& entry : sorted) order.push_back(entry.second);

  Pair best{{rows[0], rows[1]}, 0};
  const auto compare = [&](Rows some, Rows others) {
    std::vector<Partner> farthest(some.size(), {best.distance, kNone});
    points_->find_farther(some, others, farthest);
    for (std::size_t i = 0; i < some.size(); ++i) {
      const auto [distance, other] = farthest[i];
      if (other == kNone || distance == 0) continue;
      const std::array pair{std::min(some[i], other), std::max(some[i], other)};
      if (distance > best.distance || (distance == best.distance && pair < best.rows)) {
        best = {pair, distance};
      }
    }
  };
  const auto part = [&](Index first, Index count) {
    return Rows(order).subspan(first, std::min(count, std::ssize(order) - first));
  };
  if (radius[order[0]] > 0) compare(part(0, 256), part(0, 32));
  for (Index first = 0, size = 32; first < std::ssize(order);) {
    const double reach = responses_.y.empty() ? std::sqrt(best.distance) : best.distance;
    const auto end = std::partition_point(order.begin() + first, order.end(), [&](Index row) {
      return (radius[order[first]] + radius[row]) * (1 + 1e-9) > reach;
    });
    const Index count = end - order.begin() - first;
    if (count == 0) break;
    compare(part(first, count), part(first, std::min(size, count)));
    first += size;
    size = std::min<Index>({2 * size, 1024, 32 + std::ssize(order) / 8});
  }
  return best;
}

void HeldPoints::find_nearer(Rows rows, Rows others, std::span<double> nearest) {
  if (!rows.empty() && !others.empty()) points_->find_nearer(rows, others, nearest);
}

CloseLists HeldPoints::close_pairs(Rows rows, Span limits) {
  return {rows.size() < 2 ? std::vector<ClosePair>() : points_->close_pairs(rows, limits),
          std::ssize(rows)};
}

Indices select_points(const Context& context, MatrixView x, const SelectionWork& work,
                      const std::function<Indices(HeldPoints&)>& select) {
  const double n = real(x.rows);
  const double p = real(x.cols);
  double pairs = real(work.repeats) * real(work.picks) * (n - real(work.picks) / 2);
  const Outline outline = cpu::outline_of(context, x, pairs, 1);
  // Where no few directions serve, nor do radii.
  if (outline.directions.empty() && p > 32) pairs += real(work.farthest_pairs) * n * n / 2;
  // Measured on an H200. Each set has calls of its own, and measures each row about ten times.
  const double passes = real(work.repeats * work.sets);
  const double calls = passes * (12 + std::sqrt(real(work.picks)) / 3);
  const Work cost{.kernel = "select_points",
                  .cpu_operations = 1.2 * pairs * outline.pair_cost + 400 * passes * n * p,
                  .gpu_operations = pairs * (1.5 * p + 400),
                  .gpu_traffic = calls * 20 * n * p,
                  .sent = bytes_to_send(x) + calls * 12 * n,
                  .returned = calls * 12 * n,
                  .launches = 100 * calls,
                  .held_bytes = 16 * n * p};
  Placement placement = place(context, cost);
  Indices result;
  run_placed(
      context, placement, cost, [&] { return text(work.picks, " of ", x.rows, " x ", x.cols); },
      [&] {
        HeldPoints points(context, *placement.backend, x, outline);
        result = select(points);
      });
  return result;
}

}  // namespace overtone
