// exp and log from arithmetic alone. An adapter's own are rough in float32, and undefined in float64.

#if Native
const kLeastPower$F = -1022;
fn two_to$F(k: i32) -> f64 { return bitcast<f64>(u64(k + 1023) << 52u); }
fn power_of$F(a: f64) -> i32 { return i32(top_word$F(a) >> 20u) - 1023; }
#else
const kLeastPower$F = -126;
fn two_to$F(k: i32) -> Real$F { return widened$F(bitcast<f32>((k + 127) << 23u)); }
fn power_of$F(a: Real$F) -> i32 { return i32(size32(head$F(a)) >> 23u) - 127; }
#end

// In two steps, since 2^k may be out of range where the result is not.
fn scaled$F(a: Real$F, k: i32) -> Real$F {
  return keep$F(mul$F(keep$F(mul$F(a, two_to$F(k / 2))), two_to$F(k - k / 2)));
}

fn exp$F(x: Real$F) -> Real$F {
  let reach = f32(60 - kLeastPower$F);
  let k = clamp(round(head$F(x) * 1.442695), -reach, reach);
  let whole = widened$F(-k);
  var z = keep$F(madd$F(whole, $Ln2Tail, keep$F(madd$F(whole, $Ln2Head, x))));
  z = select(z, zero$F(), abs(k) == reach);
  let value = keep$F(add$F(one$F(), keep$F(madd$F(mul$F(z, z), $ExpSeries, z))));
  return select(scaled$F(value, i32(k)), x, is_nan$F(x));
}

// x = 2^k m, with m within a factor of the root of 2 from 1.
struct Logarithm$F { k: Real$F, of_m: Real$F }

fn logarithm$F(x: Real$F) -> Logarithm$F {
  let lift = select(0, 60, power_of$F(x) < kLeastPower$F);
  let normal = scaled$F(x, lift);
  var k = power_of$F(normal);
  k += i32(head$F(scaled$F(normal, -k)) > 1.4142135);
  let f = keep$F(sub$F(scaled$F(normal, -k), one$F()));
  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  let s = keep$F(div$F(f, keep$F(add$F(widened$F(2.0), f))));
  let z = mul$F(s, s);
  var of_m = keep$F(madd$F(s, keep$F(madd$F(z, $LogSeries, -f)), f));
  of_m = select(of_m, x, !is_finite$F(x));
  of_m = select(of_m, widened$F(unfolded32(0x7fc00000u)), !positive$F(x));
  of_m = select(of_m, widened$F(unfolded32(0xff800000u)), same$F(x, zero$F()) & !is_nan$F(x));
  return Logarithm$F(widened$F(f32(k - lift)), of_m);
}

fn log$F(x: Real$F) -> Real$F {
  let parts = logarithm$F(x);
  return madd$F(parts.k, $Ln2Head, keep$F(madd$F(parts.k, $Ln2Tail, parts.of_m)));
}

fn log2$F(x: Real$F) -> Real$F {
  let parts = logarithm$F(x);
  return madd$F(parts.of_m, $Log2E, parts.k);
}

fn log10$F(x: Real$F) -> Real$F {
  let parts = logarithm$F(x);
  return madd$F(parts.k, $Lg2Head, keep$F(madd$F(parts.k, $Lg2Tail, mul$F(parts.of_m, $Log10E))));
}
