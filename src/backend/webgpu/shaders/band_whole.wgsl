// The steps of band math for one type of integer, which has $Bits bits.

alias Whole$F = i$Bits;
fn highest$F() -> Whole$F { return bitcast<Whole$F>(~u$Bits(0) >> 1u); }
fn lowest$F() -> Whole$F { return ~highest$F(); }
fn limit$F(negative: bool) -> Whole$F { return select(highest$F(), lowest$F(), negative); }

fn plus$F(a: Whole$F, b: Whole$F) -> Whole$F { return a + b; }
fn minus$F(a: Whole$F, b: Whole$F) -> Whole$F { return a - b; }
fn times$F(a: Whole$F, b: Whole$F) -> Whole$F { return a * b; }
fn less$F(a: Whole$F, b: Whole$F) -> bool { return a < b; }
fn equal$F(a: Whole$F, b: Whole$F) -> bool { return a == b; }
fn least$F(a: Whole$F, b: Whole$F) -> Whole$F { return min(a, b); }
fn greatest$F(a: Whole$F, b: Whole$F) -> Whole$F { return max(a, b); }
fn is_true$F(a: Whole$F) -> bool { return a != 0; }
fn truth$F(holds: bool) -> Whole$F { return select(Whole$F(0), Whole$F(1), holds); }
fn and$F(a: Whole$F, b: Whole$F) -> Whole$F { return a & b; }
fn or$F(a: Whole$F, b: Whole$F) -> Whole$F { return a | b; }
fn shifted$F(a: Whole$F, b: Whole$F) -> Whole$F { return a >> u32(b); }

fn capped_sum$F(a: Whole$F, b: Whole$F) -> Whole$F {
  return select(a + b, limit$F(a < 0), ((a ^ (a + b)) & (b ^ (a + b))) < 0);
}
fn capped_difference$F(a: Whole$F, b: Whole$F) -> Whole$F {
  return select(a - b, limit$F(a < 0), ((a ^ b) & (a ^ (a - b))) < 0);
}

// Drivers disagree on the division of negative numbers, and Mesa 22 has a wrong abs of int64.
fn magnitude$F(a: Whole$F) -> u$Bits {
  let sign = bitcast<u$Bits>(a >> ($Bits - 1)) ^ u$Bits(p.zero);
  return (bitcast<u$Bits>(a) ^ sign) - sign;
}

fn capped_product$F(a: Whole$F, b: Whole$F) -> Whole$F {
  let room = bitcast<u$Bits>(highest$F()) / max(magnitude$F(a), u$Bits(1));
  return select(a * b, limit$F((a ^ b) < 0), (a != 0) & (magnitude$F(b) > room));
}

fn floor_quotient$F(a: Whole$F, b: Whole$F) -> Whole$F {
  let size = bitcast<Whole$F>(magnitude$F(a) / max(magnitude$F(b), u$Bits(1)));
  let cut = select(size, -size, (a ^ b) < 0);
  let usual = cut - truth$F(((a ^ b) < 0) & (cut * b != a));
  return select(select(usual, capped_difference$F(Whole$F(0), a), b == -1), Whole$F(0), b == 0);
}
fn remainder$F(a: Whole$F, b: Whole$F) -> Whole$F {
  return select(a - b * floor_quotient$F(a, b), Whole$F(0), (b == 0) | (b == -1));
}

fn from_words$F(bits: vec2u) -> Whole$F {
#if Long
  return bitcast<i64>(u64(bits.x) | (u64(bits.y) << 32u));
#else
  return bitcast<i32>(bits.x);
#end
}
fn to_words$F(a: Whole$F) -> vec2u {
#if Long
  return vec2u(u32(bitcast<u64>(a)), u32(bitcast<u64>(a) >> 32u));
#else
  return vec2u(bitcast<u32>(a), bitcast<u32>(a >> 31u));
#end
}

// Cuts towards zero, and stops at the limits. NaN becomes zero.
fn from_real$F(a: Real_d) -> Whole$F {
  let size = floor_d(abs_d(a));
  let negative = less_d(a, zero_d());
  let edge = widened_d(0x1p$Bits / 2.0);
  let inside = select(zero_d(), size, less_d(size, edge));
#if Paired
  let whole = bitcast<Whole$F>(u$Bits(inside.x)) + Whole$F(inside.y);
#else
  let whole = Whole$F(inside);
#end
  return select(select(whole, -whole, negative), limit$F(negative), !less_d(size, edge) & !is_nan_d(a));
}
