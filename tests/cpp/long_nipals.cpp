#include "long_nipals.h"

#include <numeric>

namespace overtone::testing {
namespace {

using Longs = std::vector<long double>;

long double dot(const Longs& a, const Longs& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L);
}

void add(long double factor, const Longs& x, Longs& y) {
  for (std::size_t j = 0; j < x.size(); ++j) y[j] += factor * x[j];
}

}  // namespace

// The test rows follow the training rows, and are deflated along with them.
Matrix long_nipals(MatrixView x, Span y, const Indices& train, const Indices& test,
                   Index components) {
  const std::size_t n = train.size();
  std::vector<Longs> rows;
  for (const Index i : train) rows.emplace_back(x[i], x[i] + x.cols);
  for (const Index i : test) rows.emplace_back(x[i], x[i] + x.cols);
  Longs mean(x.cols);
  long double y_mean = 0;
  for (std::size_t i = 0; i < n; ++i) {
    add(1.0L / n, rows[i], mean);
    y_mean += y[train[i]] / static_cast<long double>(n);
  }
  for (Longs& row : rows) add(-1, mean, row);
  Longs residuals;
  for (const Index i : train) residuals.push_back(y[i] - y_mean);

  Longs predicted(test.size(), y_mean);
  Matrix out(std::ssize(test), components + 1, static_cast<double>(y_mean));
  for (Index a = 1; a <= components; ++a) {
    Longs weights(x.cols);
    for (std::size_t i = 0; i < n; ++i) add(residuals[i], rows[i], weights);
    Longs scores;
    for (const Longs& row : rows) scores.push_back(dot(row, weights));
    const Longs trained(scores.begin(), scores.begin() + std::ssize(train));
    const long double squares = dot(trained, trained);
    const long double slope = dot(trained, residuals) / squares;
    Longs loadings(x.cols);
    for (std::size_t i = 0; i < n; ++i) add(scores[i] / squares, rows[i], loadings);
    for (std::size_t i = 0; i < rows.size(); ++i) add(-scores[i], loadings, rows[i]);
    add(-slope, trained, residuals);
    for (Index i = 0; i < out.rows(); ++i) {
      out[i][a] = static_cast<double>(predicted[i] += slope * scores[n + i]);
    }
  }
  return out;
}

}  // namespace overtone::testing
