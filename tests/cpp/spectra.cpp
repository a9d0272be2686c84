#include "spectra.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>

#include "core/random.h"
#include "overtone/value.h"

namespace overtone::testing {
namespace {

Names cells_of(const std::string& line) {
  Names cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

Spectra read_csv(const std::string& path, const Names& targets) {
  setenv("SPECTRA", path.c_str(), 1);
  FILE* pipe = popen("gzip -dcf \"$SPECTRA\"", "r");
  std::string content;
  for (std::string block(1 << 16, 0); feof(pipe) == 0 && ferror(pipe) == 0;) {
    content.append(block, 0, fread(block.data(), 1, block.size(), pipe));
  }
  if (pclose(pipe) != 0) throw std::runtime_error("cannot read " + path);

  std::istringstream lines(content);
  std::string line;
  std::getline(lines, line);
  const Names header = cells_of(line);
  const auto place = [&](const std::string& name) {
    return std::ranges::find(header, name) - header.begin();
  };
  Vector axis;
  for (const std::string& name : header) {
    if (std::isdigit(name[0]) != 0) axis.push_back(std::stod(name));
  }
  Storage x;
  Storage y;
  Index rows = 0;
  while (std::getline(lines, line)) {
    const Names cells = cells_of(line);
    if (cells[place(targets[0])].empty()) continue;
    for (const std::string& target : targets) y.push_back(std::stod(cells[place(target)]));
    for (auto j = header.size() - axis.size(); j < header.size(); ++j)
      x.push_back(std::stod(cells[j]));
    ++rows;
  }
  return {{rows, std::ssize(axis), std::move(x)}, {rows, std::ssize(targets), std::move(y)}, axis};
}

}  // namespace

const Spectra& tecator() {
  static const Spectra set =
      read_csv("python/overtone/data/tecator.csv", {"water", "fat", "protein"});
  return set;
}

MatrixView tecator_fat() { return tecator().y.view().column_range(1, 1); }

std::optional<Spectra> public_set(const std::string& file, const std::string& target) {
  const char* folder = std::getenv("OVERTONE_DATA");
  if (folder != nullptr) return read_csv(std::string(folder) + "/calibration/" + file, {target});
  if (std::getenv("CI") != nullptr) ADD_FAILURE() << "CI must set OVERTONE_DATA";
  return std::nullopt;
}

Matrix random_matrix(Index rows, Index cols, std::uint64_t seed) {
  Matrix out(rows, cols);
  Random random(seed, 0);
  std::generate_n(out.data(), out.size(), [&] { return random.normal(); });
  return out;
}

Indices interleaved(Index rows, Index folds) {
  Indices ids = index_range(0, rows);
  for (Index& id : ids) id %= folds;
  return ids;
}

double largest_difference(MatrixView a, MatrixView b) {
  if (a.rows != b.rows || a.cols != b.cols) return INFINITY;
  double largest = 0;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < a.cols; ++j) {
      const double gap = std::abs(a[i][j] - b[i][j]);
      largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
    }
  }
  return largest;
}

}  // namespace overtone::testing
