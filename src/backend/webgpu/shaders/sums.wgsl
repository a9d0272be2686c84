// Each group leaves one part of asum, dot, or the sum of the squares of alpha a.

#include team

fn work(group: i32, lane: i32) {
  var sum = zero();
  for (var first = group * 1024 + lane; first < p.count; first += p.groups * 1024) {
#each k 4
    let i$k = min(first + $k * 256, p.count - 1);
#if Dot
    let term$k = mul(a(i$k, 0), b(i$k, 0));
#else
#if Squares
    let scaled$k = keep(mul(alpha(), a(i$k, 0)));
    let term$k = mul(scaled$k, scaled$k);
#else
    let term$k = size_of(a(i$k, 0));
#end
#end
#end
#each k 4
    sum = add(sum, select(zero(), term$k, first + $k * 256 < p.count));
#end
  }
  sum = total(lane, sum);
  if lane == 0 { set_parts(group, 0, sum); }
}
