#include "backend/cpu/screened_points.h"

#include "backend/cpu/kernels.h"
#include "backend/cpu/sketch.h"
#include "core/parallel.h"

namespace overtone::cpu {
namespace {

class ScreenedPoints final : public PointSet {
 public:
  ScreenedPoints(const Context& context, MatrixView x, const Outline& outline)
      : context_(context), simd_(kernels(context)), x_(x), sketch_(context, x, outline) {}

  // One column of y bounds its whole term from below; the one that varies most does so best.
  void add_responses(const Responses& responses) override {
    responses_ = responses;
    const MatrixView y = responses.y;
    Vector widest(y.rows);
    double most = 0;
    for (Index k = 0; k < y.cols; ++k) {
      Vector own = column_of(y, k);
      const auto [low, high] = std::ranges::minmax(own);
      if (high - low <= most) continue;
      most = high - low;
      for (double& value : own) value = (value - low) / responses.y_reach;
      widest = std::move(own);
    }
    keys_.assign(widest.begin(), widest.end());
  }

  void find_nearer(Rows rows, Rows others, std::span<double> nearest) override {
    const std::vector<float> keys = keys_of(others);
    screen_rows(rows, others, Side::kLower, [&](Index i, const Bounds& bounds) {
      if (nearest[i] == 0) return;
      const Bounds::Places places = maybe_nearer(bounds, keys, rows[i], nearest[i]);
      if (places.empty()) return;
      std::vector<Partner>& hopes = candidates(bounds, places, rows[i], others);
      std::erase_if(hopes, [&](Partner hope) { return hope.distance >= nearest[i]; });
      std::ranges::sort(hopes, {}, &Partner::distance);
      for (const Partner hope : hopes) {
        if (hope.distance >= nearest[i]) break;
        nearest[i] = std::min(nearest[i], distance(rows[i], hope.row));
      }
    });
  }

  void find_farther(Rows rows, Rows others, std::span<Partner> farthest) override {
    screen_rows(rows, others, Side::kUpper, [&](Index i, const Bounds& bounds) {
      Partner& best = farthest[i];
      // The term of y is at most one.
      const double rest = std::max(0.0, best.distance - (1 + 1e-9)) * responses_.x_reach;
      const Bounds::Places places = bounds.within(keys_.empty() ? best.distance : rest * rest);
      if (places.empty()) return;
      std::vector<Partner>& hopes = candidates(bounds, places, rows[i], others);
      std::erase_if(hopes, [&](Partner hope) { return !hope.farther_than(best); });
      std::ranges::sort(hopes, &Partner::farther_than);
      for (const Partner hope : hopes) {
        if (!hope.farther_than(best)) break;
        const Partner own{distance(rows[i], hope.row), hope.row};
        if (own.farther_than(best)) best = own;
      }
    });
  }

  std::vector<ClosePair> close_pairs(Rows rows, Span limits) override {
    const std::vector<float> keys = keys_of(rows);
    std::vector<std::vector<ClosePair>> found(rows.size());
    screen_rows(rows, rows, Side::kLower, [&](Index i, const Bounds& bounds) {
      if (limits[i] <= 0) return;
      for (const int place : maybe_nearer(bounds, keys, rows[i], limits[i])) {
        const Index other = bounds.first + place;
        if (other == i || bound(bounds, place, rows[i], rows[other]) >= limits[i]) continue;
        const double own = distance(rows[i], rows[other]);
        if (own < limits[i])
          found[i].push_back({static_cast<int>(i), static_cast<int>(other), own});
      }
    });
    std::vector<ClosePair> pairs;
    for (const auto& own : found) pairs.insert(pairs.end(), own.begin(), own.end());
    return pairs;
  }

 private:
  void screen_rows(Rows rows, Rows others, Side side,
                   const std::function<void(Index, const Bounds&)>& visit) const {
    screen(context_, sketch_, rows, SketchPanel(context_, sketch_, others, side), visit);
  }

  std::vector<float> keys_of(Rows rows) const {
    if (keys_.empty()) return {};
    std::vector<float> keys(round_up(std::ssize(rows), table_for<ScreenKernels>(context_).strip));
    for (std::size_t i = 0; i < rows.size(); ++i) keys[i] = keys_[rows[i]];
    return keys;
  }

  Bounds::Places maybe_nearer(const Bounds& bounds, const std::vector<float>& keys, Index row,
                              double limit) const {
    return keys.empty() ? bounds.within(limit)
                        : bounds.within(limit, responses_.x_reach, keys.data(), keys_[row]);
  }

  /// The rows at those places, each with its bound. The list lasts until this thread's next.
  std::vector<Partner>& candidates(const Bounds& bounds, Bounds::Places places, Index row,
                                   Rows others) const {
    thread_local std::vector<Partner> list;
    list.clear();
    for (const int place : places) {
      const Index other = others[bounds.first + place];
      list.push_back({bound(bounds, place, row, other), other});
    }
    return list;
  }

  double bound(const Bounds& bounds, int place, Index row, Index other) const {
    return responses_.distance(bounds.square(place), responses_.gap(row, other));
  }

  double distance(Index row, Index other) const {
    double square = 0;
    simd_.squared_distances(x_.cols, x_[row], x_[other], 0, 1, &square);
    return responses_.distance(square, responses_.gap(row, other));
  }

  Context context_;
  const Kernels& simd_;
  MatrixView x_;
  Sketch sketch_;
  Responses responses_;
  /// Empty without responses.
  std::vector<float> keys_;
};

}  // namespace

std::unique_ptr<PointSet> screened_points(const Context& context, MatrixView x,
                                          const Outline& outline) {
  return std::make_unique<ScreenedPoints>(context, x, outline);
}

}  // namespace overtone::cpu
