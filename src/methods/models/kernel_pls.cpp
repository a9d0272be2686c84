#include <algorithm>
#include <cmath>

#include "core/declaration.h"
#include "core/real.h"
#include "core/statistics.h"
#include "engine/centred_data.h"
#include "engine/kernels.h"
#include "engine/matrix_vector.h"
#include "engine/rows.h"
#include "engine/small_algebra.h"
#include "methods/shared/fit_warnings.h"
#include "methods/shared/idle_options.h"
#include "methods/shared/thresholds.h"

namespace overtone {
namespace {

/// PLS on a kernel matrix that is neither centred nor deflated: both are done to the vectors.
class KernelLoop {
 public:
  KernelLoop(const Context& context, KernelMatrix& kernel, MatrixView y, double trace)
      : context_(context),
        ops_(context),
        kernel_(kernel),
        residuals_(transposed(y)),
        trace_(trace) {}

  bool add() {
    context_.checkpoint();
    const Index n = residuals_.cols();
    std::vector<Vector> rows;
    for (Index r = 0; r < residuals_.rows(); ++r) rows.push_back(kernel_.times(residuals_.row(r)));
    const Matrix images = stacked(rows, n);
    const Matrix strengths = small_product(residuals_, images, Transpose::kNo, Transpose::kYes);
    require(std::isfinite(sum(Span(strengths.data(), strengths.size()))),
            "the kernel overflows; lower gamma or degree, or rescale X and y");
    Vector mix = copy_of(small_eigen(strengths).vectors.row(0));
    if (std::ranges::max(mix) < largest_size(mix)) ops_.shift_and_scale(mix, 0, -1, mix.data());

    // Throughout, t = K dual + offset.
    Vector dual = weighted_rows(mix, residuals_);
    Vector t = weighted_rows(mix, images);
    double offset = -ops_.mean(t);
    ops_.shift_and_scale(t, -offset, 1, t.data());
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t k = 0; k < scores_.size(); ++k) {
        const double overlap = ops_.dot(scores_[k], t);
        ops_.add(-overlap, scores_[k], t.data());
        ops_.add(-overlap, duals[k], dual.data());
        offset -= overlap * offsets[k];
      }
    }
    const double length = length_of(t);
    if (!(length > std::max(64 * kRoundoff * trace_ * length_of(dual), 1e-290))) return false;
    ops_.shift_and_scale(t, 0, 1 / length, t.data());
    ops_.shift_and_scale(dual, 0, 1 / length, dual.data());
    Vector& loading = y_loadings.emplace_back();
    for (Index r = 0; r < residuals_.rows(); ++r) {
      loading.push_back(ops_.dot(t, residuals_.row(r)));
      ops_.add(-loading[r], t, residuals_[r]);
      ops_.shift_and_scale(residuals_.row(r), ops_.mean(residuals_.row(r)), 1, residuals_[r]);
    }
    scores_.push_back(std::move(t));
    duals.push_back(std::move(dual));
    offsets.push_back(offset / length);
    return true;
  }

  std::vector<Vector> duals;
  Vector offsets;
  std::vector<Vector> y_loadings;

 private:
  const Context& context_;
  VectorOps ops_;
  KernelMatrix& kernel_;
  Matrix residuals_;
  double trace_;
  std::vector<Vector> scores_;
};

struct KernelPls final : Step {
  Index n_components = 2;
  std::string kernel = "rbf";
  std::optional<double> gamma;
  Index degree = 3;
  double coef0 = 1;
  Index found = 0;
  double used_gamma = 1;
  Vector origin;
  Matrix spectra;
  Matrix dual_coef;
  Vector intercept;
  Matrix dual_rotations;
  Vector score_offsets;

  KernelFunction function() const {
    if (kernel != "poly") return {.gaussian = kernel == "rbf", .gamma = used_gamma};
    return {false, used_gamma, coef0, static_cast<int>(degree)};
  }

  /// One over the width times the variance of all the values.
  static double usual_gamma(const CentredTable& x) {
    const double spread =
        sum(x.squares) / x.weight + VectorOps({}).squares_about(x.mean, mean(x.mean));
    return spread > 1e-290 ? 1 / spread : 1;
  }

  void learn(const Context& context, const Inputs& in) override {
    if (kernel != "poly")
      warn_if_set(context, *this, {"degree", "coef0"}, "unless kernel is 'poly'");
    if (kernel == "linear") warn_if_set(context, *this, {"gamma"}, "when kernel is 'linear'");
    const MatrixView x = in.X();
    CentredData data = centre_data(context, x, in.y());
    used_gamma = kernel == "linear" ? 1 : gamma.value_or(usual_gamma(data.x));
    // Only the polynomial kernel depends on where the origin lies.
    origin = kernel == "poly" ? Vector(x.cols, 0.0) : data.x.mean;
    spectra = kernel == "poly" ? Matrix(x) : std::move(data.x.values);
    double trace = kernel == "rbf" ? real(x.rows) : 0;
    for (Index i = 0; kernel != "rbf" && i < x.rows; ++i)
      trace += function()(VectorOps(context).squares_about(spectra.row(i), 0), 0);

    const Index q = in.y().cols;
    const Index most = std::min(n_components, x.rows - 1);
    Matrix loadings;
    with_kernel_matrix(context, spectra, function(), {.products = most * q},
                       [&](KernelMatrix& matrix) {
                         KernelLoop loop(context, matrix, data.y.values, trace);
                         for (found = 0; found < most && loop.add();) ++found;
                         dual_rotations = stacked(loop.duals, x.rows);
                         score_offsets = loop.offsets;
                         loadings = stacked(loop.y_loadings, q);
                       });
    dual_coef = small_product(loadings, dual_rotations, Transpose::kYes);
    intercept = weighted_rows(score_offsets, loadings);
    VectorOps(context).add(1, data.y.mean, intercept.data());
    if (warn_of_constants(context, *this, data.y.mean, data.y.scale))
      warn_of_shortfall(context, *this, n_components, found, x);
  }

  Matrix predict(const Context& context, const Inputs& in) const {
    return kernel_sums(context, in.X(), origin, spectra, function(), dual_coef, intercept);
  }
  Matrix transform(const Context& context, const Inputs& in) const {
    return kernel_sums(context, in.X(), origin, spectra, function(), dual_rotations, score_offsets);
  }
};

}  // namespace

void declare_kernel_pls(Registry& registry) {
  Declaration<KernelPls> m(registry, "kernel_pls_rbf", "KernelPLS", Kind::kRegressor);
  m.describe(
      "Kernel PLS, which follows curved relations. Memory and time grow with the square of the "
      "samples, and the model holds the training spectra.",
      "Rosipal and Trejo (2001)");
  m.info.minimum_samples = 2;
  m.info.several_responses = m.info.scans_spectra = true;
  m.info.example = {{"n_components", 10}};
  m.needs("y", "One response or several.");
  m.parameter("n_components", &KernelPls::n_components,
              "Latent variables. Fitting stops, with a warning, at the rank of the kernel matrix.")
      .at_least(1);
  m.parameter("kernel", &KernelPls::kernel,
              "exp(-gamma d^2) at the distance d; x'z; or (gamma x'z + coef0)^degree.")
      .one_of({"rbf", "linear", "poly"});
  m.parameter("gamma", &KernelPls::gamma,
              "None means one over the number of channels times the variance of all of X.")
      .above(0);
  m.parameter("degree", &KernelPls::degree, "Of the polynomial kernel.").between(1, 20);
  m.parameter("coef0", &KernelPls::coef0, "Of the polynomial kernel.").at_least(0);
  m.runs_on_device();
  m.state("n_components", &KernelPls::found, {}, "The number of components used.");
  m.state("gamma", &KernelPls::used_gamma, {}, "As it was used.");
  m.state("origin", &KernelPls::origin, {"features"}, "What is subtracted from each spectrum.");
  m.state("spectra", &KernelPls::spectra, {"training", "features"},
          "The training spectra, less the origin.");
  m.state("dual_coef", &KernelPls::dual_coef, {"responses", "training"},
          "Kernel values times these, plus the intercept, are the prediction.");
  m.state("intercept", &KernelPls::intercept, {"responses"}, "See dual_coef.");
  m.state("dual_rotations", &KernelPls::dual_rotations, {"components", "training"},
          "Kernel values times these, plus the offsets, are the scores.");
  m.state("score_offsets", &KernelPls::score_offsets, {"components"}, "See dual_rotations.");
  m.operation("predict", &KernelPls::predict, {"samples", "responses"}, "The predicted responses.");
  m.operation("transform", &KernelPls::transform, {"samples", "components"},
              "The scores, which have unit length over the training samples.");
}

}  // namespace overtone
