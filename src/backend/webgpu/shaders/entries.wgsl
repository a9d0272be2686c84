// The routines that work on each entry of c by itself. Lanes run down its columns.

fn work(group: i32, lane: i32) {
#each k 4
  let wanted$k = (group * 4 + $k) * 256 + lane;
  let entry$k = min(wanted$k, p.count - 1);
#if Vector
  let i$k = entry$k;
  let j$k = 0;
#else
  let j$k = i32(u32(entry$k) / u32(p.rows));
  let i$k = entry$k - j$k * p.rows;
#end
#if Copy Swap Axpy Rotate Weigh
  let x$k = a_data[a_at(i$k, j$k)];
#end
#if Swap Scale Axpy Rotate Update
  let y$k = c_data[c_at(i$k, j$k)];
#end
#end

#each k 4
  if (wanted$k < p.count) & lies_in(p.part, i$k, j$k) {
#if Copy Swap
    c_data[c_at(i$k, j$k)] = x$k;
#end
#if Swap
    a_data[a_at(i$k, j$k)] = y$k;
#end
#if Clear
    set_c(i$k, j$k, zero());
#end
#if Scale
    set_c(i$k, j$k, mul(alpha(), from_memory(y$k)));
#end
#if Weigh
    set_c(i$k, j$k, mul(b(j$k, 0), from_memory(x$k)));
#end
#if Axpy
    set_c(i$k, j$k, madd(alpha(), from_memory(x$k), from_memory(y$k)));
#end
#if Rotate
    set_a(i$k, j$k, madd(h0(), from_memory(x$k), mul(h1(), from_memory(y$k))));
    set_c(i$k, j$k, madd(h2(), from_memory(x$k), mul(h3(), from_memory(y$k))));
#end
#if Update
    var term = mul(a(i$k, 0), b(j$k, 0));
    if p.twice != 0 { term = madd(b(i$k, 0), a(j$k, 0), term); }
    set_c(i$k, j$k, madd(alpha(), term, from_memory(y$k)));
#end
  }
#end
}
