// c = alpha (the sum of the rows of `parts`) + beta c. Each row holds all of c, by rows.

var<workgroup> of_lane: array<Real, 256>;

fn work(group: i32, lane: i32) {
  let wanted = group * 32 + lane % 32;
  let entry = min(wanted, p.count - 1);
  var sum = zero();
  for (var part = lane / 32; part < p.slices; part += 32) {
#each k 4
    let term$k = select(zero(), parts(min(part + 8 * $k, p.slices - 1), entry), part + 8 * $k < p.slices);
#end
    sum = add(sum, add(add(term0, term1), add(term2, term3)));
  }
  of_lane[lane] = sum;
  workgroupBarrier();
  let i = entry / p.cols;
  let j = entry - i * p.cols;
  if (lane < 32) & (wanted < p.count) & lies_in(p.part, i, j) {
#each k 7
    sum = add(sum, of_lane[lane + 32 + 32 * $k]);
#end
    sum = mul(alpha(), sum);
    if p.keeps != 0 { sum = madd(beta(), c(i, j), sum); }
    set_c(i, j, sum);
  }
}
