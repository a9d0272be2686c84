#include "engine/lane_solver.h"

#include <atomic>
#include <cmath>

#include "backend/fit_layout.h"
#include "core/checks.h"
#include "core/parallel.h"
#include "engine/rows.h"
#include "overtone/error.h"

namespace overtone {
namespace {

constexpr Index kIdle = -1;
/// Threads take about this many values at a time: few, since spectra differ in their iterations.
constexpr Index kClaimedValues = 4096;

/// Threads that write neighbouring rows would all wait for the same huge page to be cleared.
void touch_pages(const Context& context, Matrix& values) {
  constexpr Index kHugePageValues = Index{1} << 18;
  parallel_ranges(context, values.size(), kHugePageValues,
                  [&](Index first, Index /*last*/) { values.data()[first] = 0; });
}

/// One thread's lanes, which it fills from the rows that no thread has claimed yet.
class Worker {
 public:
  Worker(const Context& context, MatrixView x, Index lanes, LaneSolver& solver,
         std::atomic<Index>& unclaimed, Correction& result)
      : context_(context),
        x_(x),
        ops_(context),
        solver_(solver),
        unclaimed_(unclaimed),
        result_(result),
        rows_(lanes, kIdle),
        fits_(lanes, 0) {}

  void run(Index max_iter) {
    const Index lanes = std::ssize(rows_);
    for (Index lane = 0; lane < lanes; ++lane) fill(lane);
    const Index between_polls = row_grain(x_.cols * lanes);
    for (Index round = 1; std::ranges::max(rows_) != kIdle; ++round) {
      if (round % between_polls == 0) context_.checkpoint();
      solver_.fit(fits_);
      for (Index lane = 0; lane < lanes; ++lane) {
        const Index row = rows_[lane];
        if (row == kIdle) continue;
        const Index iterations = fits_[lane]++;
        const bool settled = solver_.settled(lane);
        if (!settled && iterations < max_iter) continue;
        result_.outcomes[row] = {iterations, settled, solver_.finish(lane, result_.spectra[row])};
        fill(lane);
      }
    }
  }

 private:
  Index next_row() {
    if (next_ == end_) {
      const Index count = ceil_div(kClaimedValues, x_.cols);
      next_ = std::min(unclaimed_.fetch_add(count), x_.rows);
      end_ = std::min(next_ + count, x_.rows);
    }
    return next_ < end_ ? next_++ : kIdle;
  }

  void fill(Index lane) {
    fits_[lane] = 0;
    while (true) {
      const Index row = rows_[lane] = next_row();
      if (row == kIdle) return;
      ops_.check_row(x_, row);
      if (solver_.begin(lane, x_.row(row))) return;
      std::fill_n(result_.spectra[row], x_.cols, 0.0);
    }
  }

  const Context& context_;
  MatrixView x_;
  VectorOps ops_;
  LaneSolver& solver_;
  std::atomic<Index>& unclaimed_;
  Correction& result_;
  Indices rows_;
  Indices fits_;
  Index next_ = 0;
  Index end_ = 0;
};

}  // namespace

Correction iterate_in_lanes(const Context& context, MatrixView x, Index lanes, Index max_iter,
                            const std::function<std::unique_ptr<LaneSolver>()>& make_solver) {
  Correction result{Matrix::unset(x.rows, x.cols), std::vector<Outcome>(x.rows)};
  const Index threads = std::min(
      free_threads(context), ceil_div(x.rows, std::max(lanes, ceil_div(kClaimedValues, x.cols))));
  if (threads > 1) touch_pages(context, result.spectra);
  std::atomic<Index> unclaimed = 0;
  try {
    parallel_for(context, threads, [&](Index /*thread*/) {
      Worker(context, x, lanes, *make_solver(), unclaimed, result).run(max_iter);
    });
  } catch (const InvalidInput&) {
    // The message must name the first unusable value, whichever a thread met first.
    check_finite(context, x, "X");
    throw;
  }
  return result;
}

Chord::Chord(Span x)
    : x_(x),
      slope_((x.back() - x.front()) / static_cast<double>(std::max<Index>(std::ssize(x) - 1, 1))) {}

bool Chord::fits() const {
  const double rounding =
      std::sqrt(kNoiseFloor) * std::max(std::abs(x_.front()), std::abs(x_.back()));
  for (Index j = 1; j + 1 < std::ssize(x_); ++j) {
    if (std::abs(gap(j)) > rounding) return false;
  }
  return true;
}

}  // namespace overtone
