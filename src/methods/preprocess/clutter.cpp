// Filters of the variation that difference spectra show.

#include <cmath>

#include "core/checks.h"
#include "core/declaration.h"
#include "core/parallel.h"
#include "engine/column_spread.h"
#include "engine/principal_axes.h"
#include "engine/projector.h"
#include "engine/rows.h"
#include "overtone/folds.h"

namespace overtone {
namespace {

/// Helmert's contrasts: each row against the mean of the earlier ones of its group. They have the
/// same cross-products as the rows less their groups' means, with one row fewer for each group.
Matrix contrasts_within(const Context& context, MatrixView x, const Indices& groups) {
  std::vector<Indices> members(code_count(groups));
  for (Index i = 0; i < x.rows; ++i) members[groups[i]].push_back(i);
  Indices starts{0};
  for (const Indices& rows : members) starts.push_back(starts.back() + std::ssize(rows) - 1);
  require(starts.back() > 0, "no group has two rows, so there are no differences; got ", x.rows,
          " sample(s) in ", members.size(), " group(s)");
  Matrix out = Matrix::unset(starts.back(), x.cols);
  const Index count = std::ssize(members);
  parallel_ranges(context, count, row_grain(x.size() / count), [&](Index first, Index last) {
    Vector mean;
    for (Index g = first; g < last; ++g) {
      mean.assign(x[members[g][0]], x[members[g][0]] + x.cols);
      for (Index m = 1; m < std::ssize(members[g]); ++m) {
        const double share = 1 / static_cast<double>(m + 1);
        const double factor = std::sqrt(1 - share);
        const double* row = x[members[g][m]];
        double* contrast = out[starts[g] + m - 1];
        for (Index j = 0; j < x.cols; ++j) {
          const double gap = row[j] - mean[j];
          contrast[j] = factor * gap;
          mean[j] += share * gap;
        }
      }
    }
  });
  return out;
}

struct ClutterStep : Step {
  Value differences;
  Matrix components;
  Vector singular_values;

  /// Finds at most `count` axes of the differences.
  void find_axes(const Context& context, const Inputs& in, Index count, double resolution) {
    const MatrixView x = in.X();
    double noise = column_spread(context, x).noise;
    Matrix rows;
    if (differences.is_none()) {
      require(in.has("groups"),
              "needs the parameter differences, or groups that tell which rows are one sample");
      rows = contrasts_within(context, x, in.groups());
    } else if (differences.get_if<std::string>() != nullptr) {
      if (in.has("groups"))
        warn(context,
             "groups has no effect when differences is 'mean', which removes what tells the "
             "samples apart too; differences=None takes them within each group");
      rows = contrasts_within(context, x, Indices(x.rows, 0));
    } else {
      const Indices shape = differences.shape();
      const auto values = shape.size() == 1 ? differences.as<Vector>() : Vector();
      rows = shape.size() == 1 ? Matrix(MatrixView::one_row(values)) : differences.as<Matrix>();
      require(rows.rows() > 0 && rows.cols() == x.cols, "differences is ", rows.rows(), " x ",
              rows.cols(), ", but it needs rows of the ", x.cols, " channels of X");
      check_finite(context, rows, "differences");
      // They were taken between spectra like those of X, and have such rounding errors.
      noise = column_spread(context, rows).noise +
              noise * static_cast<double>(rows.rows()) / static_cast<double>(x.rows);
    }
    Axes axes = principal_axes(context, rows, {},
                               {.count = count, .noise = noise, .resolution = resolution});
    components = std::move(axes.directions);
    singular_values = std::move(axes.squares);
    for (double& value : singular_values) value = std::sqrt(value);
  }

  template <class Method>
  static void declare(Declaration<Method>& m) {
    m.info.scans_spectra = true;
    m.info.example.set("differences", "mean");
    m.info.narrow_example = {{"differences", "mean"}};
    m.accepts("groups", "Rows with the same label are one sample under different conditions.");
    m.parameter(
         "differences", &ClutterStep::differences,
         "Difference spectra, one in each row, which are used as they are and saved with the "
         "model. None takes each training row less the mean of its group. 'mean' takes each "
         "less the mean of all, for when X is one standard under several conditions.")
        .of_type("matrix|numbers|text")
        .one_of({"mean"});
    m.runs_on_device();
    m.state("components", &ClutterStep::components, {"components", "features"},
            "The right singular vectors of the differences.");
    m.state("singular_values", &ClutterStep::singular_values, {"components"},
            "Of the differences.");
    m.operation("transform", &Method::transform, {"samples", "features"}, "The filtered spectra.")
        .scans_spectra = true;
  }
};

struct Epo final : ClutterStep {
  Index n_components = 2;
  Index found = 0;

  void learn(const Context& context, const Inputs& in) override {
    find_axes(context, in, n_components, 0);
    found = components.rows();
    if (found == n_components) return;
    warn(context, text("removed ", found, " of the ", n_components,
                       " components asked for, since that is the rank of the differences"));
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return remove_components(context, in.X(), {}, components, components, Scan::kYes);
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    return without_components(coefficients, components, components);
  }
};

struct Glsw final : ClutterStep {
  double alpha = 0.02;
  /// Each component times the share of it that is removed.
  Matrix loadings;
  /// The whole filter, where it is less work than two products with the components.
  Matrix filter;

  void learn(const Context& context, const Inputs& in) override {
    find_axes(context, in, in.X().cols, alpha);
    if (components.empty()) warn(context, "the differences are zero, so nothing is changed");
    prepare(context);
  }

  void finish_loading() override { prepare({}); }

  void prepare(const Context& context) {
    loadings = components;
    const Index p = components.cols();
    for (Index a = 0; a < components.rows(); ++a) {
      const double kept = 1 / std::hypot(singular_values[a] / std::sqrt(alpha), 1.0);
      for (Index j = 0; j < p; ++j) loadings[a][j] *= 1 - kept;
    }
    filter = {};
    if (2 * components.rows() <= p) return;
    Matrix identity(p, p);
    for (Index j = 0; j < p; ++j) identity[j][j] = 1;
    filter = remove_components(context, identity, {}, components, loadings);
  }

  Matrix transform(const Context& context, const Inputs& in) const {
    return filter.empty() ? remove_components(context, in.X(), {}, components, loadings, Scan::kYes)
                          : scores_of(context, in.X(), {}, filter, Scan::kYes);
  }

  std::optional<Vector> fold_back(Span coefficients) const override {
    return without_components(coefficients, loadings, components);
  }
};

}  // namespace

void declare_clutter(Registry& registry) {
  {
    Declaration<Epo> m(registry, "pp_epo", "EPO", Kind::kTransformer);
    m.describe(
        "External parameter orthogonalisation: projects out the leading directions of differences "
        "between spectra of the same samples at other temperatures, moistures or instruments. "
        "Nothing is centred, so every result is orthogonal to those directions.",
        "Roger, Chauchard and Bellon-Maurel (2003)");
    m.parameter("n_components", &Epo::n_components,
                "How many directions are removed. Fitting stops, with a warning, at the rank of "
                "the differences.")
        .at_least(1);
    m.state("n_components", &Epo::found, {}, "The number of directions removed.");
    ClutterStep::declare(m);
  }
  {
    Declaration<Glsw> m(registry, "pp_glsw", "GLSW", Kind::kTransformer);
    m.describe(
        "Generalised least squares weighting: a direction in which difference spectra have the "
        "singular value s is shrunk by 1 / sqrt(s^2 / alpha + 1). Other directions are left alone.",
        "Martens, Høy, Wise, Bro and Brockhoff (2003)");
    m.parameter("alpha", &Glsw::alpha,
                "Smaller values filter more. It is a sum of squares, so it grows with the number "
                "of differences and the square of their unit.")
        .above(0);
    ClutterStep::declare(m);
  }
}

}  // namespace overtone
