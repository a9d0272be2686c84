#include "engine/neighbours.h"

#include <limits>

#include "backend/cpu/kernels.h"
#include "backend/cpu/outline.h"
#include "backend/cpu/sketch.h"
#include "core/parallel.h"
#include "core/real.h"
#include "overtone/error.h"

namespace overtone {
namespace {

using cpu::Bounds;
using cpu::Side;
using cpu::Sketch;
using cpu::SketchPanel;

/// A squared distance and a row.
using Found = std::pair<double, Index>;
constexpr Found kNothing{std::numeric_limits<double>::infinity(), -1};
/// With fewer queries, sketching the reference would take longer than measuring it.
constexpr Index kFewestScreened = 12;

/// One query's search. `best` is a heap, with the farthest on top.
struct Query {
  const cpu::Kernels& simd;
  MatrixView reference;
  const double* values;
  /// A row that is not its neighbour, or -1.
  Index own;
  std::span<Found> best;

  void measure(Index row) const {
    if (row == own) return;
    Found found{0, row};
    simd.squared_distances(reference.cols, values, reference[row], 0, 1, &found.first);
    if (!(found < best.front())) return;
    std::ranges::pop_heap(best);
    best.back() = found;
    std::ranges::push_heap(best);
  }

  /// The likeliest few give a limit, which leaves few others to measure.
  void narrow(const Bounds& bounds, std::span<const Index> row_of_column) const {
    thread_local std::vector<Found> hopes;
    const bool begins = best.front() == kNothing;
    float tried = -std::numeric_limits<float>::infinity();
    const auto hope_for = [&](int place) {
      const Found hope{bounds.square(place), row_of_column[bounds.first + place]};
      if (hope < best.front()) hopes.push_back(hope);
    };
    hopes.clear();
    if (begins) {
      for (const int place : bounds.least(std::ssize(best) + (own < 0 ? 0 : 1))) {
        tried = std::max(tried, bounds.values[place]);
        hope_for(place);
      }
      follow(hopes);
    }
    for (const int place : bounds.within(best.front().first)) {
      if (!begins || bounds.values[place] > tried) hope_for(place);
    }
    follow(hopes);
  }

  void follow(std::vector<Found>& hopes) const {
    std::ranges::sort(hopes);
    for (std::size_t i = 0; i < hopes.size() && hopes[i] < best.front(); ++i) {
      measure(hopes[i].second);
    }
    hopes.clear();
  }
};

Neighbours search(const Context& context, MatrixView reference, MatrixView queries, Index k,
                  bool same) {
  require(k >= 1 && k <= reference.rows - (same ? 1 : 0), "cannot find ", k, " neighbours among ",
          reference.rows, " rows");
  require(queries.cols == reference.cols, "cannot compare rows of ", queries.cols, " and ",
          reference.cols, " values");
  const cpu::Kernels& simd = cpu::kernels(context);
  std::vector<Found> best(queries.rows * k, kNothing);
  const auto query = [&](Index q) {
    return Query{simd, reference, queries[q], same ? q : -1, std::span(best).subspan(q * k, k)};
  };

  if (queries.rows < kFewestScreened) {
    parallel_for(context, queries.rows, [&](Index q) {
      for (Index row = 0; row < reference.rows; ++row) query(q).measure(row);
    });
  } else {
    const Outline outline =
        cpu::outline_of(context, reference, real(reference.rows) * real(queries.rows), k);
    const Sketch sketch(context, reference, outline);
    const Indices rows = index_range(0, reference.rows);
    const SketchPanel panel(context, sketch, rows, Side::kLower);
    const auto screen_with = [&](const Sketch& own) {
      screen(context, own, index_range(0, queries.rows), panel,
             [&](Index q, const Bounds& bounds) { query(q).narrow(bounds, rows); });
    };
    same ? screen_with(sketch) : screen_with(Sketch(context, queries, outline));
  }

  Neighbours out{Matrix::unset(queries.rows, k), Indices(queries.rows * k)};
  parallel_ranges(context, queries.rows, row_grain(16 * k), [&](Index first, Index last) {
    for (Index q = first; q < last; ++q) std::ranges::sort(query(q).best);
    for (Index i = first * k; i < last * k; ++i) {
      out.distances.data()[i] = std::sqrt(best[i].first);
      out.rows[i] = best[i].second;
    }
  });
  return out;
}

}  // namespace

Neighbours nearest_rows(const Context& context, MatrixView reference, MatrixView queries, Index k) {
  return search(context, reference, queries, k, false);
}

Neighbours nearest_other_rows(const Context& context, MatrixView rows, Index k) {
  return search(context, rows, rows, k, true);
}

struct RemainingRows::Search {
  // One row at a time, a pair takes about four times as long as in a matrix product.
  Search(const Context& context, MatrixView x, Index searches)
      : context(context),
        x(x),
        sketch(context, x, cpu::outline_of(context, x, 2 * real(x.rows) * real(searches), 1)),
        row_of_column(index_range(0, x.rows)),
        column_of_row(row_of_column),
        panel(context, sketch, row_of_column, Side::kLower) {}

  Context context;
  MatrixView x;
  Sketch sketch;
  Indices row_of_column;
  Indices column_of_row;
  SketchPanel panel;
};

RemainingRows::RemainingRows(const Context& context, MatrixView x, Index searches)
    : search_(std::make_unique<Search>(context, x, searches)) {}

RemainingRows::~RemainingRows() = default;

Index RemainingRows::size() const { return search_->panel.size(); }

void RemainingRows::remove(Index row) {
  const Index column = search_->column_of_row[row];
  const Index moved = search_->row_of_column[size() - 1];
  search_->panel.remove(column);
  search_->row_of_column[column] = moved;
  search_->column_of_row[moved] = column;
}

Indices RemainingRows::nearest(Index row, Index k) const {
  const Search& own = *search_;
  std::vector<Found> best(k, kNothing);
  const Query query{cpu::kernels(own.context), own.x, own.x[row], -1, best};
  screen(own.context, own.sketch, {&row, 1}, own.panel,
         [&](Index /*i*/, const Bounds& bounds) { query.narrow(bounds, own.row_of_column); });
  std::ranges::sort(best);
  Indices rows;
  for (const Found& found : best) rows.push_back(found.second);
  return rows;
}

}  // namespace overtone
