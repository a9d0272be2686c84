#pragma once

#include "backend/pls_problem.h"

namespace overtone {

inline constexpr Index kMostComponents = 10000;

// Back ends trust what they are given, so these refuse whatever could lead one astray.
void check_problem(const PlsProblem& problem);
void check_variant(const PlsProblem& problem, const Variant& variant, Index number);

}  // namespace overtone
