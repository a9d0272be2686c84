#include "backend/webgpu/fit_results.h"

#include "backend/pls_recursion.h"
#include "core/parallel.h"

namespace overtone::webgpu {
namespace {

/// A fit that stopped early keeps its last values.
void copy_curve(const double* from, Index components, Index length, double unit, double origin,
                double* to) {
  for (Index a = 0; a < length; ++a) to[a] = origin + unit * from[std::min(a, components)];
}

PlsFit model_of(const ResidentProblem& resident, const FitLayout& layout, const Variant& variant,
                Index split, const double* memory, Index components) {
  const PlsProblem& problem = resident.host();
  const Moments moments = resident.moments(split);
  PlsFit fit = export_fit(problem, variant, moments, layout, memory, components);
  const double score_unit = problem.autoscale_x ? 1 : resident.x_unit();
  const auto scale = [](double* values, Index count, double factor) {
    for (Index i = 0; i < count; ++i) values[i] *= factor;
  };
  scale(fit.rotations.data(), fit.rotations.size(), score_unit / resident.x_unit());
  scale(fit.x_scale.data(), variant.width(), score_unit / resident.x_unit());
  scale(fit.loadings.data(), fit.loadings.size(), resident.x_unit() / score_unit);
  scale(fit.y_loadings.data(), fit.y_loadings.size(), resident.y_unit() / score_unit);
  scale(fit.score_squares.data(), components, score_unit * score_unit);
  for (int r = 0; r < problem.responses; ++r) {
    const double factor = problem.autoscale_y ? std::sqrt(fit.freedom / fit.y_squares[r]) : 1;
    fit.y_scale[r] =
        response_varies(moments, static_cast<int>(variant.first_response) + r) ? factor : 0;
  }
  return fit;
}

}  // namespace

void hand_over(const Context& context, const ResidentProblem& resident, const FitShape& shape,
               std::span<const FitRef> fits, MatrixView rows, MatrixView memory,
               FitResults& results) {
  const PlsProblem& problem = resident.host();
  const Index q = problem.responses;
  const Index length = problem.curve_length();
  const double unit = resident.y_unit();
  parallel_ranges(
      context, std::ssize(fits), row_grain(8 * (rows.cols + memory.cols)),
      [&](Index first, Index last) {
        for (Index i = first; i < last; ++i) {
          const FitRef fit = fits[i];
          const Variant& variant = results.list().job(fit).variant;
          const auto components = static_cast<Index>(rows[i][0]);
          results.finish(fit, components, rows[i][1] != 0);
          for (Index k = 0; results.tests() && k < problem.plan.part_count(fit.split) * q; ++k)
            copy_curve(rows[i] + 2 + k * length, components, length, unit * unit, 0,
                       results.errors(fit, 0) + k * length);
          for (Index k = 0; shape.outputs.predictions && k < problem.plan.test_count(fit.split) * q;
               ++k) {
            copy_curve(rows[i] + shape.predictions + k * length, components, length, unit,
                       problem.y_origin[variant.first_response + k % q],
                       results.predictions(fit) + k * length);
          }
          if (shape.outputs.models)
            results.model(fit) =
                model_of(resident, shape.layout, variant, fit.split, memory[i], components);
        }
      });
}

}  // namespace overtone::webgpu
