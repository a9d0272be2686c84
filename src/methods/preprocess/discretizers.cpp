#include <algorithm>
#include <cmath>
#include <limits>

#include "core/declaration.h"
#include "core/parallel.h"
#include "engine/rows.h"
#include "methods/shared/bins.h"

namespace overtone {
namespace {

/// Labels each value of column j by its `edges_of(j)`, of which there are at most `most`.
Matrix labels_by_column(const Context& context, MatrixView x, Index most,
                        const std::function<Span(Index)>& edges_of) {
  // Up to this many, comparing a whole row with every edge beats a search for each value.
  constexpr Index kFewEdges = 32;
  if (most > kFewEdges) {
    return map_spectra(context, x, x.cols, 16 * x.cols, [&](Index i, double* out) {
      for (Index j = 0; j < x.cols; ++j) {
        const Span edges = edges_of(j);
        out[j] = static_cast<double>(std::ranges::upper_bound(edges, x[i][j]) - edges.begin());
      }
    });
  }
  Matrix table(round_up(std::max<Index>(most, 1), 4), x.cols, std::numeric_limits<double>::max());
  for (Index j = 0; j < x.cols; ++j) {
    const Span edges = edges_of(j);
    for (Index k = 0; k < std::ssize(edges); ++k) table[k][j] = edges[k];
  }
  return map_spectra(context, x, x.cols, x.cols, [&](Index i, double* out) {
    const double* row = x[i];
    const Index width = x.cols;
    const auto passed = [&](const double* edges, Index j) {
      double count = 0;
      for (Index k = 0; k < 4; ++k) count += row[j] >= edges[k * width + j] ? 1.0 : 0.0;
      return count;
    };
    for (Index j = 0; j < width; ++j) out[j] = passed(table[0], j);
    for (Index k = 4; k < table.rows(); k += 4) {
      for (Index j = 0; j < width; ++j) out[j] += passed(table[k], j);
    }
  });
}

struct KBins final : Step {
  Index n_bins = 5;
  std::string strategy = "quantile";
  Indices counts;
  Matrix edges;

  void learn(const Context& context, const Inputs& in) override {
    constexpr Index kMostEdges = 100000000;
    constexpr Index kColumnsAtOnce = 16;
    const MatrixView x = in.X();
    require(n_bins * x.cols <= kMostEdges, "n_bins times the ", x.cols, " columns must be at most ",
            kMostEdges, "; got ", n_bins, " bins");
    counts.assign(x.cols, 0);
    edges = Matrix::unset(x.cols, n_bins + 1);
    parallel_ranges(context, x.cols, kColumnsAtOnce, [&](Index first, Index last) {
      const Matrix columns = transposed(x.column_range(first, last - first));
      for (Index j = first; j < last; ++j) {
        context.checkpoint();
        const Vector own = bin_edges(columns.row(j - first), n_bins, strategy);
        counts[j] = std::ssize(own) - 1;
        std::fill(std::ranges::copy(own, edges[j]).out, edges[j] + n_bins + 1, own.back());
      }
    });
    const auto is_short = [&](Index count) { return count < n_bins; };
    if (const auto first = std::ranges::find_if(counts, is_short); first != counts.end()) {
      warn(context, text(std::ranges::count_if(counts, is_short), " column(s) have fewer than ",
                         n_bins, " bins, since edges coincide; column ", first - counts.begin(),
                         " (counting from 0) has ", *first));
    }
  }

  void finish_loading() override {
    for (Index j = 0; j < edges.rows(); ++j) {
      require(counts[j] >= 1 && counts[j] < edges.cols() && std::ranges::is_sorted(edges.row(j)),
              "the edges of column ", j, " must rise, and number more than its bins");
    }
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return labels_by_column(context, in.X(), std::ranges::max(counts) - 1,
                            [&](Index j) { return edges.row(j).subspan(1, counts[j] - 1); });
  }

  Matrix inverse_transform(const Context& context, const Inputs& in) const {
    const MatrixView labels = in.X();
    return map_spectra(context, labels, labels.cols, labels.cols, [&](Index i, double* out) {
      for (Index j = 0; j < labels.cols; ++j) {
        const auto top = static_cast<double>(counts[j] - 1);
        const auto bin = static_cast<Index>(std::clamp(labels[i][j] + 0.5, 0.0, top));
        out[j] = (edges[j][bin] + edges[j][bin + 1]) / 2;
      }
    });
  }
};

struct Range final : Step {
  std::optional<Vector> edges;

  void learn(const Context& /*context*/, const Inputs& /*in*/) override { finish_loading(); }

  void finish_loading() override {
    const Vector given = edges.value_or(Vector());
    require(!given.empty(), "edges must be given, with at least one value");
    for (std::size_t k = 1; k < given.size(); ++k) {
      require(given[k] > given[k - 1], "edges must rise; got ", given[k], " after ", given[k - 1]);
    }
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    const Vector given = edges.value_or(Vector());
    return labels_by_column(context, in.X(), std::ssize(given), [&](Index) { return Span(given); });
  }
};

}  // namespace

void declare_discretizers(Registry& registry) {
  {
    Declaration<KBins> m(registry, "pp_kbins_disc", "KBinsDiscretizer", Kind::kTransformer);
    m.describe(
        "Learns bins for each column, and replaces each value by the number of its bin, from 0. A "
        "value on an edge goes to the upper bin, and one out of range to the outermost. Edges "
        "within 1e-8, or that share of a smaller largest magnitude, are merged with a warning, so "
        "a constant column has one bin.");
    m.parameter("n_bins", &KBins::n_bins, "For each column.").between(2, kMostBins);
    m.parameter("strategy", &KBins::strategy,
                "Edges at even percentiles, evenly spaced, or midway between k-means centres that "
                "start evenly spaced.")
        .one_of({"quantile", "uniform", "kmeans"});
    m.state("n_bins", &KBins::counts, {"features"}, "How many bins each column has.");
    m.state("edges", &KBins::edges, {"features", "edges"},
            "From each column's minimum to its maximum, which repeats if it has fewer bins.");
    m.operation("transform", &KBins::transform, {"samples", "features"}, "The labels.")
        .scans_spectra = true;
    m.operation("inverse_transform", &KBins::inverse_transform, {"samples", "features"},
                "The midpoint of each label's bin. Other numbers count as the nearest label.")
        .scans_spectra = true;
  }
  {
    Declaration<Range> m(registry, "pp_range_disc", "RangeDiscretizer", Kind::kTransformer);
    m.describe(
        "Replaces each value by the number of edges that are at most that value, so m edges give "
        "the labels 0 to m.");
    m.info.learns = false;
    m.info.example = {{"edges", Vector{2.5, 3, 3.5}}};
    m.info.narrow_example = {{"edges", Vector{0, 1}}};
    m.parameter("edges", &Range::edges, "Rising values, the same for every column. Required.");
    m.operation("transform", &Range::transform, {"samples", "features"}, "The labels.")
        .scans_spectra = true;
  }
}

}  // namespace overtone
