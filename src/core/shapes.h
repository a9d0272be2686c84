#pragma once

#include <map>

#include "overtone/error.h"
#include "overtone/value.h"

namespace overtone {

/// Holds loaded arrays to their declared shapes: a dimension's name stands for one size throughout.
class ShapeChecker {
 public:
  void check(const std::string& array, const Names& dimensions, const Indices& shape) {
    require(shape.size() == dimensions.size(), array, " must have ", dimensions.size(),
            " dimensions; it has ", shape.size());
    for (std::size_t d = 0; d < shape.size(); ++d) {
      const Index expected = sizes_.try_emplace(dimensions[d], shape[d]).first->second;
      require(shape[d] == expected, array, " has ", shape[d], " ", dimensions[d],
              " where the rest of the model has ", expected);
    }
  }

  template <class T>
  void read(const Record& record, const std::string& array, const Names& dimensions, T& out) {
    check(array, dimensions, record.at(array).shape());
    record.at(array).read(out);
  }

 private:
  std::map<std::string, Index> sizes_;
};

}  // namespace overtone
