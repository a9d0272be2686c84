#pragma once

#include <functional>

#include "overtone/context.h"

namespace overtone {

/// Solves a problem about a symmetric matrix S that is known only by its products.
///
/// It grows an orthonormal basis of start, S start, S S start and so on. Now and then `choose`
/// solves the problem within that basis, given basis * S * basis', and returns a weight for each of
/// its vectors. The unit vector that they make is returned once it no longer changes, or the basis
/// can grow no further. `multiply` is called once for each vector of the basis, in order.
Vector krylov_limit(const Context& context, Vector start,
                    const std::function<Vector(Span)>& multiply,
                    const std::function<Vector(MatrixView projected)>& choose);

}  // namespace overtone
