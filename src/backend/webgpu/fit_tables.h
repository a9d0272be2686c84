#pragma once

#include <map>

#include "backend/fit_list.h"
#include "backend/webgpu/resident_problem.h"

namespace overtone::webgpu {

/// All that some fits' shaders read of their jobs and splits. shaders/fit_tables.wgsl has the
/// layout.
class FitTables {
 public:
  FitTables(const ResidentProblem& problem, Form form, bool tests, Index job_count);

  void add(FitRef fit, const Variant& variant);
  Index bytes() const {
    return std::max(4 * std::ssize(whole) + 4 * std::ssize(fits), 8 * std::ssize(known));
  }

  std::vector<int> whole;
  Vector known;
  /// The place of each one's job and of its split. They go after `whole`.
  std::vector<int> fits;

 private:
  int add_job(const Variant& variant);
  int add_split(Index split);
  int add_column_figures(Moments moments);
  int add_whole(std::span<const int> values);
  int add_known(Span values);

  const ResidentProblem& problem_;
  Form form_;
  bool tests_;
  std::vector<int> job_places_;
  std::map<Index, int> split_places_;
  /// Of the bands and the taps, by the address of the first.
  std::map<const Band*, std::pair<int, int>> view_places_;
};

}  // namespace overtone::webgpu
