#pragma once

#include <algorithm>
#include <functional>

#include "overtone/context.h"

namespace overtone {

/// Runs task(0) ... task(count - 1) on the shared pool and waits for them.
///
/// Tasks must write disjoint outputs; results then do not depend on the thread count. Of several
/// exceptions, that of the lowest task is rethrown. A nested call, or one made while another thread
/// has the pool, runs on its own thread. A single task leaves the pool free for loops inside it.
void parallel_for(const Context& context, Index count, const std::function<void(Index)>& task);

/// How many threads a loop begun here could use: one if it would be nested.
Index free_threads(const Context& context);

inline Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
inline Index round_up(Index a, Index multiple) { return ceil_div(a, multiple) * multiple; }

/// Calls task(first, last) on consecutive ranges of at most `grain` items.
template <class Task>
void parallel_ranges(const Context& context, Index count, Index grain, Task task) {
  parallel_for(context, ceil_div(count, grain),
               [&](Index i) { task(i * grain, std::min(count, (i + 1) * grain)); });
}

/// How many rows of this width repay handing them to another thread.
inline Index row_grain(Index width) {
  return std::max<Index>(1, 65536 / std::max<Index>(width, 1));
}

}  // namespace overtone
