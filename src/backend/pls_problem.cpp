#include "backend/pls_problem.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace overtone {

const char* form_name(Form form) {
  constexpr std::array kNames{"auto", "gram", "data", "dual", "deflation"};
  return kNames.at(static_cast<int>(form));
}

void Variant::use_columns(Index first, Index last) {
  columns.resize(last - first);
  std::iota(columns.begin(), columns.end(), static_cast<int>(first));
}

Matrix PlsFit::coefficients(Index count) const {
  Matrix out(y_loadings.cols(), rotations.cols());
  for (Index a = 0; a < std::min(count, components); ++a) {
    for (Index r = 0; r < out.rows(); ++r) {
      for (Index j = 0; j < out.cols(); ++j) out[r][j] += y_loadings[a][r] * rotations[a][j];
    }
  }
  return out;
}

Vector PlsFit::intercepts(MatrixView coefficients) const {
  Vector out = y_mean;
  for (Index r = 0; r < coefficients.rows; ++r) {
    out[r] -= std::inner_product(x_mean.begin(), x_mean.end(), coefficients[r], 0.0);
  }
  return out;
}

}  // namespace overtone
