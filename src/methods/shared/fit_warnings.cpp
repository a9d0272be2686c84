#include "methods/shared/fit_warnings.h"

#include <algorithm>

#include "overtone/error.h"

namespace overtone {

void warn_of_shortfall(const Context& context, const Step& step, Index asked, Index found,
                       MatrixView x) {
  if (found >= asked) return;
  context.warn(text(step.info().name, ": used ", found, " of the ", asked,
                    " components asked for, since these ", x.rows, " samples of ", x.cols,
                    " channels support no more"));
}

bool warn_of_constants(const Context& context, const Step& step, Span y_mean, Span y_scale) {
  for (std::size_t r = 0; r < y_mean.size(); ++r) {
    if (y_scale[r] > 0) continue;
    context.warn(text(step.info().name, ": ",
                      y_mean.size() > 1 ? text("response ", r) : "the response",
                      " is constant, so it is predicted as ", y_mean[r]));
  }
  return std::ranges::max(y_scale) > 0;
}

void warn_of_fit(const Context& context, const Step& step, const PlsFit& fit, Index asked,
                 MatrixView x) {
  if (warn_of_constants(context, step, fit.y_mean, fit.y_scale))
    warn_of_shortfall(context, step, asked, fit.components, x);
}

}  // namespace overtone
