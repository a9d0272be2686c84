#pragma once

#include "backend/row_program.h"
#include "overtone/method.h"

namespace overtone {

/// A step whose `transform` is a stage of a row program, and so can run on a GPU. One that has a
/// linear_operator need not be one.
class RowStep : public Step {
 public:
  /// False, with nothing added, if its settings have no such stage.
  virtual bool add_to(RowProgram& program) const = 0;
};

}  // namespace overtone
