#include <algorithm>
#include <cmath>

#include "core/real.h"
#include "core/statistics.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "methods/shared/blocks.h"
#include "methods/shared/classifier.h"
#include "methods/shared/held_out.h"
#include "methods/shared/idle_options.h"

namespace overtone {
namespace {

constexpr double kMostFreedom = 250;

/// weight * distance follows a chi-squared law of these degrees of freedom.
struct ScaledLaw {
  /// By moments. Distances below `noise` are rounding error, and anything more is then far too
  /// much.
  ScaledLaw(Span distances, double noise) {
    const double level = mean(distances);
    if (!(level > noise)) {
      weight = 1 / std::max(noise, 1e-150);
      return;
    }
    Vector shares = copy_of(distances);
    for (double& share : shares) share /= level;
    freedom =
        std::clamp(std::round(2 / std::pow(standard_deviation(shares), 2)), 1.0, kMostFreedom);
    weight = freedom / level;
  }

  double weight = 0;
  double freedom = 0;
};

struct Simca final : Classifying<Step> {
  Value n_components = 2;
  double confidence = 0.95;
  std::string moments = "held_out";
  std::optional<Index> cv;
  Indices counts;
  Matrix means;
  Matrix components;
  Vector variances;
  Matrix weights;
  Matrix freedoms;
  Vector limits;
  std::vector<LatentSpace> spaces;

  void learn(const Context& context, const Inputs& in) override {
    if (moments != "held_out") warn_if_set(context, *this, {"cv"}, "unless moments is 'held_out'");
    const Classes classes = learn_classes(in, 1);
    const Indices wanted = count_for_each(n_components, class_count(), "n_components", "classes");
    means = Matrix(class_count(), in.X().cols);
    weights = freedoms = Matrix(class_count(), 2);
    counts.clear();
    variances.clear();
    limits.clear();
    std::vector<Vector> axes;
    for (Index k = 0; const Indices& rows : classes.members()) {
      try {
        const LatentSpace space = learn_class(context, OwnedInputs(in, rows).view(), k, wanted[k]);
        for (Index a = 0; a < counts[k]; ++a) axes.push_back(copy_of(space.rotations.row(a)));
      } catch (const InvalidInput& error) {
        refuse("class '", classes.name(in, k), "': ", error.what());
      }
      if (counts[k] < wanted[k]) {
        warn(context,
             text("used ", counts[k], " of the ", wanted[k], " components asked for in class '",
                  classes.name(in, k), "', whose ", rows.size(), " samples support no more"));
      }
      ++k;
    }
    components = stacked(axes, in.X().cols);
    finish_loading();
  }

  LatentSpace learn_class(const Context& context, const Inputs& own, Index k, Index wanted) {
    const MatrixView x = own.X();
    require(x.rows >= 2, "needs at least 2 samples; got 1 sample");
    const auto model_of = [&](MatrixView rows, Index count) {
      return principal_components(context, rows, std::max<Index>(count, 1));
    };
    auto [space, total, discarded] = model_of(x, std::min(wanted, x.rows - 2));
    const Index count = std::ssize(space.variances);
    const Distances distances =
        moments == "held_out"
            ? held_out_distances(context, x, Units(own), cv,
                                 [&](const Indices& rows) {
                                   return model_of(take_rows(context, x, rows), count).space;
                                 })
            : space.distances(context, x);
    const ScaledLaw within(distances.t2, 1e-20);
    const ScaledLaw beside(distances.q,
                           1e-20 * (total + VectorOps({}).squares_about(space.mean, 0)));
    std::ranges::copy(Vector{within.weight, beside.weight}, weights[k]);
    std::ranges::copy(Vector{within.freedom, beside.freedom}, freedoms[k]);
    limits.push_back(
        chi_squared_quantile(confidence, std::max(1.0, within.freedom + beside.freedom)));
    counts.push_back(count);
    std::ranges::copy(space.mean, means[k]);
    variances.insert(variances.end(), space.variances.begin(), space.variances.end());
    return std::move(space);
  }

  void finish_loading() override {
    Classifying::finish_loading();
    require(weights.cols() == 2, "distance_weights must have 2 columns");
    spaces.clear();
    for (Index first = 0, k = 0; k < class_count(); first += counts[k++]) {
      require(counts[k] >= 0 && counts[k] <= components.rows() - first,
              "n_components does not fit components");
      const Matrix axes(components.view().row_range(first, counts[k]));
      spaces.push_back({copy_of(means.row(k)),
                        {},
                        axes,
                        axes,
                        copy_of(Span(variances).subspan(first, counts[k]))});
    }
  }

  Matrix distances(const Context& context, const Inputs& in) const {
    Matrix out = Matrix::unset(in.X().rows, class_count());
    for (Index k = 0; k < class_count(); ++k) {
      const Distances own = spaces[k].distances(context, in.X());
      for (Index i = 0; i < out.rows(); ++i)
        out[i][k] =
            std::min((weights[k][0] * own.t2[i] + weights[k][1] * own.q[i]) / limits[k], 1e300);
    }
    return out;
  }

  Matrix decide(const Context& context, const Inputs& in) const override {
    Matrix out = distances(context, in);
    for (double& value : std::span(out.data(), out.size())) value = 1 - value;
    return out;
  }

  IntegerArray membership(const Context& context, const Inputs& in) const {
    const Matrix own = distances(context, in);
    IntegerArray out{{own.rows(), own.cols()}};
    for (const double value : Span(own.data(), own.size()))
      out.values.push_back(value <= 1 ? 1 : 0);
    return out;
  }
};

}  // namespace

void declare_simca(Registry& registry) {
  Declaration<Simca> m(registry, "simca", "SIMCA", Kind::kClassifier);
  m.describe(
      "Data-driven SIMCA. Each class has its own PCA, and a test on a weighted sum of T2 and Q. A "
      "sample may pass for no class or for several, which membership tells; predict gives the "
      "nearest. One class is enough.",
      "Pomerantsev and Rodionova (2014)");
  m.info.minimum_samples = 2;
  m.info.example = {{"n_components", 3}};
  Simca::declare_classes(m, "classes", "One less each distance, so that members are positive.");
  m.accepts_groups();
  m.parameter("n_components", &Simca::n_components, "For all classes, or for each in sorted order.")
      .of_type("integer|integers")
      .at_least(1);
  m.parameter("confidence", &Simca::confidence,
              "The share of a class's new samples that it accepts.")
      .strictly_between(0, 1);
  m.parameter("moments", &Simca::moments,
              "The distances that the laws are fitted to. The paper takes those of the training "
              "samples, which are too small, and so reject too many new ones.")
      .one_of({"held_out", "training"});
  m.parameter("cv", &Simca::cv, kLimitFoldsHelp).at_least(2);
  m.is_random();
  m.runs_on_device();
  m.state("n_components", &Simca::counts, {"classes"}, "The number used for each class.");
  m.state("means", &Simca::means, {"classes", "features"}, "Each class's mean spectrum.");
  m.state("components", &Simca::components, {"axes", "features"},
          "The loadings, class after class.");
  m.state("explained_variance", &Simca::variances, {"axes"}, "Along each of them.");
  m.state("distance_weights", &Simca::weights, {"classes", "distances"}, "Of T2 and Q in the sum.");
  m.state("degrees_of_freedom", &Simca::freedoms, {"classes", "distances"}, "Of their two laws.");
  m.state("limits", &Simca::limits, {"classes"}, "On the sum.");
  m.operation("distances", &Simca::distances, {"samples", "classes"}, "The sum over its limit.");
  m.operation("membership", &Simca::membership, {"samples", "classes"},
              "Whether each class accepts the sample.");
}

}  // namespace overtone
