#pragma once

#include <map>

#include "overtone/c_api.h"
#include "overtone/value.h"

struct overtone_values {
  /// Nested values get names such as "recipes/0/weight". Numbers of any type become real arrays.
  void add_results(const std::string& name, overtone::Value value);
  void set(const std::string& name, overtone::Value value);
  const overtone::Value* find(const std::string& name) const;
  overtone::Record record() const;

  overtone::Names names;
  std::map<std::string, overtone::Value> entries;
};

namespace overtone::capi {

/// Refuses sizes that no array has.
MatrixView checked_view(const double* numbers, Index rows, Index columns, const char* name);

}  // namespace overtone::capi
